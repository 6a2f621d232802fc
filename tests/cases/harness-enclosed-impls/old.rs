pub struct Meter(pub u8);

const _: () = {
    pub struct Steps;

    impl Iterator for Steps {
        type Item = u8;
        fn next(&mut self) -> Option<u8> {
            Some(1)
        }
    }

    impl IntoIterator for Meter {
        type Item = u8;
        type IntoIter = Steps;
        fn into_iter(self) -> Steps {
            Steps
        }
    }

    type Alias = Meter;

    impl Alias {
        pub fn scale() -> u8 {
            10
        }
    }
};

pub fn private(value: u8) -> u8 {
    struct Half(u8);

    impl Half {
        pub fn get(self) -> u8 {
            self.0 / 2
        }
    }
    Half(value).get()
}
