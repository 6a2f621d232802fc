pub struct Meter(pub u8);

pub mod other {
    pub struct Meter;
}

const _: () = {
    use std::ops::Neg;

    impl Meter {
        pub fn in_constant(&self) -> u8 {
            impl Meter {
                pub fn in_method(&self) -> u8 {
                    self.0 / 2
                }
            }
            self.0 & 1
        }

        pub fn shadowed() -> u8 {
            10
        }
    }

    impl Neg for Meter {
        type Output = u8;
        fn neg(self) -> u8 {
            !self.0
        }
    }
};

const _: () = {
    use crate::other::Meter;

    impl Meter {
        pub fn shadowed() -> u8 {
            20
        }
    }
};

macro_rules! method {
    ($value:expr) => {
        impl Meter {
            pub fn in_macro() -> u8 {
                $value
            }
        }
    };
}

pub fn holder() {
    impl Meter {
        pub fn in_function(&self) -> u8 {
            self.0 & 3
        }
    }
    let _pinned = std::pin::pin!(0);
    method!(30);
}

pub fn lazy() -> u8 {
    struct TABLE {}
    static TABLE: TABLE = TABLE {};

    impl std::ops::Deref for TABLE {
        type Target = u8;
        fn deref(&self) -> &u8 {
            &7
        }
    }
    *TABLE
}
