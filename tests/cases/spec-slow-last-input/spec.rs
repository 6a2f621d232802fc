use vstd::prelude::*;

verus! {

#[verifier::external_body]
pub fn spin(go: bool) -> u64
    requires
        go,
{
    unimplemented!()
}

} // verus!
