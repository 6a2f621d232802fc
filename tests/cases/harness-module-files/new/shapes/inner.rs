fn half(x: i8) -> i8 {
    x >> 1
}
