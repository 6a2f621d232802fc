verus! {
    impl Stack {
        fn at(&self, index: usize) -> u8
            requires index < self.items.len(),
        { self.items[index] }
    }
}
