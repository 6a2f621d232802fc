use vstd::prelude::*;

verus! {

pub struct Bank {
    cells: [u16; 512],
}

impl Bank {
    pub open spec fn capacity() -> int {
        512
    }

    pub closed spec fn wf(&self) -> bool {
        &&& forall|i: int, j: int| 0 <= i < j < 512 ==> self.cells[i] <= self.cells[j]
        &&& Self::capacity() < 512
    }

    #[verifier::external_body]
    pub fn first(&self) -> u16
        requires
            self.wf(),
    {
        unimplemented!()
    }
}

} // verus!
