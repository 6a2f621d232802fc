//! The decision at the heart of an approval service. docs/tutorial.md goes through it.

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(kani, derive(kani::Arbitrary))]
pub enum Action {
    Read,
    Deploy,
    Delete,
}

/// Someone's consent to one action on one generation of a resource.
#[derive(Clone, Copy)]
#[cfg_attr(kani, derive(kani::Arbitrary))]
pub struct Approval {
    pub generation: u64,
    pub action: Action,
}

#[derive(Clone, Copy)]
#[cfg_attr(kani, derive(kani::Arbitrary))]
pub struct Request {
    pub generation: u64,
    pub action: Action,
}

pub fn admits(approval: Approval, request: Request) -> bool {
    approval.generation == request.generation && approval.action == request.action
}

#[cfg(kani)]
#[kani::proof]
fn only_a_match_is_admitted() {
    let approval: Approval = kani::any();
    let request: Request = kani::any();
    kani::assume(admits(approval, request));
    assert_eq!(approval.generation, request.generation);
    assert!(approval.action == request.action);
}
