use vstd::prelude::*;

verus! {

pub trait Table: Copy {
    spec fn pages() -> nat;

    fn translate(&self, page: usize, writes: bool) -> Option<u32>
        requires
            page < Self::pages(),
    ;

    fn map(&mut self, page: usize, address: u32, writable: bool) -> bool
        requires
            page < Self::pages(),
            address % 4096 == 0,
    ;

    fn unmap(&mut self, page: usize) -> Option<u32>
        requires
            page < Self::pages(),
    ;
}

impl Table for Leaf {
    open spec fn pages() -> nat {
        8
    }
}

impl<T: Table> Table for Directory<T> {
    open spec fn pages() -> nat {
        8 * T::pages()
    }
}

} // verus!
