use vstd::prelude::*;

verus! {

pub fn slot(key: u32) -> u32
    requires
        key < 64,
{
    key
}

} // verus!
