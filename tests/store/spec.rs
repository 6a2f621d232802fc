verus! {

fn vacuous(x: u8) -> u8
    requires
        x < 3,
        x > 5,
{
    x
}

}
