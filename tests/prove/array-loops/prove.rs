use vstd::prelude::*;

verus! {

pub fn copy(from: &[u32], to: &mut Vec<u32>)
    requires
        from@.len() == old(to)@.len(),
    ensures
        to@ == from@,
{
    let mut at = 0;
    while at < from.len() {
        to[at] = from[at];
        at += 1;
    }
}

pub fn compare(left: &[u16], right: &[u16]) -> (same: bool)
    ensures
        same == (left@ == right@),
{
    if left.len() != right.len() {
        return false;
    }
    let mut at = 0;
    while at < left.len() {
        if left[at] != right[at] {
            return false;
        }
        at += 1;
    }
    true
}

pub fn maximum(items: &[i32]) -> (best: i32)
    requires
        items@.len() > 0,
    ensures
        forall|i: int| 0 <= i < items@.len() ==> items@[i] <= best,
        exists|i: int| 0 <= i < items@.len() && items@[i] == best,
{
    let mut best = items[0];
    let mut at = 1;
    while at < items.len() {
        if items[at] > best {
            best = items[at];
        }
        at += 1;
    }
    best
}

pub fn lowest_index(items: &[u8]) -> (best: usize)
    requires
        items@.len() > 0,
    ensures
        best < items@.len(),
        forall|i: int| 0 <= i < items@.len() ==> items@[best as int] <= items@[i],
{
    let mut best = 0;
    let mut at = 0;
    while at < items.len() {
        if items[at] < items[best] {
            best = at;
        }
        at += 1;
    }
    best
}

pub fn reverse(items: &mut Vec<u32>)
    ensures
        items@.len() == old(items)@.len(),
        forall|i: int| 0 <= i < items@.len() ==> items@[i] == old(items)@[items@.len() - 1 - i],
{
    let length = items.len();
    let mut at = 0;
    while at < length / 2 {
        let (front, back) = (items[at], items[length - 1 - at]);
        items[at] = back;
        items[length - 1 - at] = front;
        at += 1;
    }
}

pub fn partition(items: &mut Vec<u8>, pivot: u8) -> (split: usize)
    ensures
        items@.len() == old(items)@.len(),
        split <= items@.len(),
        forall|i: int| 0 <= i < split ==> items@[i] < pivot,
        forall|i: int| split <= i < items@.len() ==> items@[i] >= pivot,
{
    let mut split = 0;
    let mut at = 0;
    while at < items.len() {
        let item = items[at];
        if item < pivot {
            items[at] = items[split];
            items[split] = item;
            split += 1;
        }
        at += 1;
    }
    split
}

pub fn is_sorted(items: &[u64]) -> (sorted: bool)
    ensures
        sorted == forall|i: int| 1 <= i < items@.len() ==> items@[i - 1] <= #[trigger] items@[i],
{
    let mut sorted = true;
    let mut at = 1;
    while at < items.len() {
        if items[at - 1] > items[at] {
            sorted = false;
        }
        at += 1;
    }
    sorted
}

pub fn shift_down(items: &mut Vec<u16>)
    ensures
        items@.len() == old(items)@.len(),
        forall|i: int| 0 <= i < items@.len() - 1 ==> items@[i] == old(items)@[i + 1],
{
    let mut at = 1;
    while at < items.len() {
        items[at - 1] = items[at];
        at += 1;
    }
}

pub fn keep_below(items: &[u8], limit: u8) -> (kept: Vec<u8>)
    ensures
        kept@.len() <= items@.len(),
        forall|i: int| 0 <= i < kept@.len() ==> kept@[i] < limit,
{
    let mut kept = Vec::new();
    let mut at = 0;
    while at < items.len() {
        if items[at] < limit {
            kept.push(items[at]);
        }
        at += 1;
    }
    kept
}

pub fn add_each(items: &mut Vec<u32>, amount: u32)
    requires
        forall|i: int| 0 <= i < old(items)@.len() ==> old(items)@[i] + amount <= u32::MAX,
    ensures
        items@.len() == old(items)@.len(),
        forall|i: int| 0 <= i < items@.len() ==> items@[i] == old(items)@[i] + amount,
{
    let mut at = 0;
    while at < items.len() {
        items[at] = items[at] + amount;
        at += 1;
    }
}

} // verus!
