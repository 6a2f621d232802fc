#[derive(Clone, Copy, PartialEq, kani::Arbitrary)]
enum Shape<T: Copy = u8> {
    Point,
    Line(T, i16),
    Block { side: Option<T>, filled: bool },
}

#[derive(kani::Arbitrary, kani::Invariant)]
#[safety_constraint(*low <= *high)]
struct Span {
    low: u32,
    high: u32,
}

struct Even(u16);

impl kani::Arbitrary for Even {
    fn any() -> Self {
        Even(kani::any::<u16>() & !1)
    }
}

fn any_word() -> u32 {
    kani::any()
}

#[kani::proof]
fn shows_a_derived_enum() {
    let shape: Shape<u32> = kani::any();
    assert!(shape != Shape::Block { side: Some(0xdead_0001), filled: true });
}

#[kani::proof]
fn shows_scalars() {
    let (wide, letter): (i128, char) = (kani::any(), kani::any());
    let ratio = kani::any::<f32>();
    assert!(wide != -(1 << 100) || letter != 'é' || ratio != 0.75);
}

#[kani::proof]
fn shows_what_a_written_impl_drew() {
    let even: Even = kani::any();
    assert!(even.0 != 30_000);
}

#[kani::proof]
fn draws_depend_on_earlier_ones() {
    let mut sum = 0u32;
    for _ in 0..3 {
        if kani::any() {
            sum = sum.wrapping_mul(3) ^ kani::any::<u8>() as u32;
        }
    }
    let last = any_word();
    assert!(sum != 1000 || last ^ sum != 0x1234_5678);
}

#[kani::proof]
fn constraints_are_assumed() {
    let span: Span = kani::any();
    assert!(kani::Invariant::is_safe(&span) && span.high.checked_sub(span.low).is_some());
}

#[kani::proof]
fn vectors_have_their_lengths() {
    assert!(kani::vec::any_vec::<u8, 4>().len() <= 4);
    assert_eq!(kani::vec::exact_vec::<u32, 3>().len(), 3);
}

#[kani::proof]
fn a_vector_can_be_full() {
    let bytes = kani::vec::any_vec::<u8, 5>();
    assert!(bytes != [9, 8, 7, 6, 5]);
}

#[kani::proof]
fn a_slice_can_be_the_last_element() {
    let array = <u8 as kani::Arbitrary>::any_array::<3>();
    let part = kani::slice::any_slice_of_array(&array);
    assert!(part.len() != 1 || !std::ptr::eq(&part[0], &array[2]));
}

#[kani::proof]
fn draws_in_a_loop_over_set_bits() {
    let (mut bits, mut latest) = (kani::any::<u8>(), 0u32);
    while bits != 0 {
        latest = kani::any();
        bits &= bits - 1;
    }
    let last: u32 = kani::any();
    let mixed = [latest.wrapping_mul(0x9e37_79b1), last.wrapping_mul(0x85eb_ca6b)];
    assert!(mixed[0] != 0x1234_5677 || mixed[1] != 0x7654_3211);
}

#[kani::proof]
fn a_bounded_vector_has_room_for_its_bound() {
    let bytes: Vec<u8> = kani::bounded_any::<_, 4>();
    assert!(bytes.len() <= 4 && bytes.capacity() == 4);
}

#[kani::proof]
fn an_index_is_a_usize() {
    assert!(kani::forall!(|i in (0, 4)| size_of_val(&i) == size_of::<usize>()));
    assert!(kani::exists!(|i: i8 in (-2, 2)| i < 0));
}
