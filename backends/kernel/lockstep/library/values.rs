//! Options, results, references and conversions.

use crate::primitive;
use std::cmp::Ordering;
use std::convert::Infallible;
use std::ops::{ControlFlow, Deref, DerefMut, FromResidual, Try};

reveal! {
    [T] (a: &Option<T>) -> bool = a.is_some();
    [T] (a: &Option<T>) -> bool = a.is_none();
    [T, F: FnOnce(T) -> bool] (a: Option<T>, f: F) -> bool = a.is_some_and(f);
    [T, F: FnOnce(T) -> bool] (a: Option<T>, f: F) -> bool = a.is_none_or(f);
    [T] (a: &Option<T>) -> Option<&T> = a.as_ref();
    [T] (a: &mut Option<T>) -> Option<&mut T> = a.as_mut();
    [T: Deref] (a: &Option<T>) -> Option<&T::Target> = a.as_deref();
    [T: DerefMut] (a: &mut Option<T>) -> Option<&mut T::Target> = a.as_deref_mut();
    [T] (a: Option<T>, b: &str) -> T = a.expect(b);
    [T] (a: Option<T>) -> T = a.unwrap();
    [T] (a: Option<T>, b: T) -> T = a.unwrap_or(b);
    [T, F: FnOnce() -> T] (a: Option<T>, f: F) -> T = a.unwrap_or_else(f);
    [T: Default] (a: Option<T>) -> T = a.unwrap_or_default();
    [T, U, F: FnOnce(T) -> U] (a: Option<T>, f: F) -> Option<U> = a.map(f);
    [T, F: FnOnce(&T)] (a: Option<T>, f: F) -> Option<T> = a.inspect(f);
    [T, U, F: FnOnce(T) -> U] (a: Option<T>, b: U, f: F) -> U = a.map_or(b, f);
    [T, U, D: FnOnce() -> U, F: FnOnce(T) -> U] (a: Option<T>, d: D, f: F) -> U = a.map_or_else(d, f);
    [T, E] (a: Option<T>, b: E) -> Result<T, E> = a.ok_or(b);
    [T, E, F: FnOnce() -> E] (a: Option<T>, f: F) -> Result<T, E> = a.ok_or_else(f);
    [T, U] (a: Option<T>, b: Option<U>) -> Option<U> = a.and(b);
    [T, U, F: FnOnce(T) -> Option<U>] (a: Option<T>, f: F) -> Option<U> = a.and_then(f);
    [T, F: FnOnce(&T) -> bool] (a: Option<T>, f: F) -> Option<T> = a.filter(f);
    [T] (a: Option<T>, b: Option<T>) -> Option<T> = a.or(b);
    [T, F: FnOnce() -> Option<T>] (a: Option<T>, f: F) -> Option<T> = a.or_else(f);
    [T] (a: Option<T>, b: Option<T>) -> Option<T> = a.xor(b);
    [T, U] (a: Option<T>, b: Option<U>) -> Option<(T, U)> = a.zip(b);
    [T] (a: &mut Option<T>, b: T) -> &mut T = a.insert(b);
    [T] (a: &mut Option<T>, b: T) -> &mut T = a.get_or_insert(b);
    [T, F: FnOnce() -> T] (a: &mut Option<T>, f: F) -> &mut T = a.get_or_insert_with(f);
    [T] (a: &mut Option<T>) -> Option<T> = a.take();
    [T] (a: &mut Option<T>, b: T) -> Option<T> = a.replace(b);
    [T: Copy] (a: Option<&T>) -> Option<T> = a.copied();
    [T: Clone] (a: Option<&T>) -> Option<T> = a.cloned();
    [T] (a: Option<Option<T>>) -> Option<T> = a.flatten();
    [T, E] (a: Option<Result<T, E>>) -> Result<Option<T>, E> = a.transpose();
    [T: Clone] (a: &Option<T>) -> Option<T> = a.clone();
    [T] () -> Option<T> = Default::default();
    [T] (a: T) -> Option<T> = From::from(a);
    [T: PartialEq] (a: &Option<T>, b: &Option<T>) -> bool = PartialEq::eq(a, b);
    [T: PartialEq] (a: &Option<T>, b: &Option<T>) -> bool = PartialEq::ne(a, b);
    [T] (a: Option<T>) -> ControlFlow<Option<Infallible>, T> = Try::branch(a);
    [T] (a: Option<Infallible>) -> Option<T> = FromResidual::from_residual(a);

    [T: PartialEq, E: PartialEq] (a: &Result<T, E>, b: &Result<T, E>) -> bool = PartialEq::eq(a, b);
    [T: PartialEq, E: PartialEq] (a: &Result<T, E>, b: &Result<T, E>) -> bool = PartialEq::ne(a, b);
    [] (a: &(), b: &()) -> bool = PartialEq::eq(a, b);
    [T, E] (a: &Result<T, E>) -> bool = a.is_ok();
    [T, E] (a: &Result<T, E>) -> bool = a.is_err();
    [T, E, F: FnOnce(T) -> bool] (a: Result<T, E>, f: F) -> bool = a.is_ok_and(f);
    [T, E, F: FnOnce(E) -> bool] (a: Result<T, E>, f: F) -> bool = a.is_err_and(f);
    [T, E] (a: Result<T, E>) -> Option<T> = a.ok();
    [T, E] (a: Result<T, E>) -> Option<E> = a.err();
    [T, E] (a: &Result<T, E>) -> Result<&T, &E> = a.as_ref();
    [T, E] (a: &mut Result<T, E>) -> Result<&mut T, &mut E> = a.as_mut();
    [T, E, U, F: FnOnce(T) -> U] (a: Result<T, E>, f: F) -> Result<U, E> = a.map(f);
    [T, E, U, F: FnOnce(E) -> U] (a: Result<T, E>, f: F) -> Result<T, U> = a.map_err(f);
    [T, E, U, F: FnOnce(T) -> U] (a: Result<T, E>, b: U, f: F) -> U = a.map_or(b, f);
    [T, E, U, D: FnOnce(E) -> U, F: FnOnce(T) -> U] (a: Result<T, E>, d: D, f: F) -> U = a.map_or_else(d, f);
    [T, E, F: FnOnce(&T)] (a: Result<T, E>, f: F) -> Result<T, E> = a.inspect(f);
    [T, E, F: FnOnce(&E)] (a: Result<T, E>, f: F) -> Result<T, E> = a.inspect_err(f);
    [T, E, U] (a: Result<T, E>, b: Result<U, E>) -> Result<U, E> = a.and(b);
    [T, E, U, F: FnOnce(T) -> Result<U, E>] (a: Result<T, E>, f: F) -> Result<U, E> = a.and_then(f);
    [T, E, U] (a: Result<T, E>, b: Result<T, U>) -> Result<T, U> = a.or(b);
    [T, E, U, F: FnOnce(E) -> Result<T, U>] (a: Result<T, E>, f: F) -> Result<T, U> = a.or_else(f);
    [T, E] (a: Result<T, E>, b: T) -> T = a.unwrap_or(b);
    [T, E, F: FnOnce(E) -> T] (a: Result<T, E>, f: F) -> T = a.unwrap_or_else(f);
    [T: Default, E] (a: Result<T, E>) -> T = a.unwrap_or_default();
    [T: Copy, E] (a: Result<&T, E>) -> Result<T, E> = a.copied();
    [T: Clone, E] (a: Result<&T, E>) -> Result<T, E> = a.cloned();
    [T, E] (a: Result<Option<T>, E>) -> Option<Result<T, E>> = a.transpose();
    [T, E] (a: Result<T, E>) -> ControlFlow<Result<Infallible, E>, T> = Try::branch(a);
    [T, E, F: From<E>] (a: Result<Infallible, E>) -> Result<T, F> = FromResidual::from_residual(a);

    [T] (a: bool, b: T) -> Option<T> = a.then_some(b);
    [T, F: FnOnce() -> T] (a: bool, f: F) -> Option<T> = a.then(f);

    [] (a: Ordering) -> Ordering = a.reverse();
    [] (a: Ordering, b: Ordering) -> Ordering = a.then(b);
    [F: FnOnce() -> Ordering] (a: Ordering, f: F) -> Ordering = a.then_with(f);
    [] (a: Ordering) -> bool = a.is_eq();
    [] (a: Ordering) -> bool = a.is_ne();
    [] (a: Ordering) -> bool = a.is_lt();
    [] (a: Ordering) -> bool = a.is_le();
    [] (a: Ordering) -> bool = a.is_gt();
    [] (a: Ordering) -> bool = a.is_ge();
    [] (a: &Ordering, b: &Ordering) -> bool = PartialEq::eq(a, b);
    [] (a: &Ordering, b: &Ordering) -> bool = PartialEq::ne(a, b);
    [T: Ord] (a: T, b: T) -> T = std::cmp::min(a, b);
    [T: Ord] (a: T, b: T) -> T = std::cmp::max(a, b);

    [A: PartialEq<B> + ?Sized, B: ?Sized] (a: &&A, b: &&B) -> bool = PartialEq::eq(a, b);
    [A: PartialEq<B> + ?Sized, B: ?Sized] (a: &&A, b: &&B) -> bool = PartialEq::ne(a, b);
    [A: PartialEq + ?Sized] (a: &&A, b: &&A) -> bool = PartialEq::eq(a, b);
    [A: PartialEq + ?Sized] (a: &&A, b: &&A) -> bool = PartialEq::ne(a, b);
    [A: PartialOrd + ?Sized] (a: &&A, b: &&A) -> bool = PartialOrd::lt(a, b);
    [A: PartialOrd + ?Sized] (a: &&A, b: &&A) -> bool = PartialOrd::le(a, b);
    [A: PartialOrd + ?Sized] (a: &&A, b: &&A) -> bool = PartialOrd::gt(a, b);
    [A: PartialOrd + ?Sized] (a: &&A, b: &&A) -> bool = PartialOrd::ge(a, b);
    [A: Ord + ?Sized] (a: &&A, b: &&A) -> Ordering = Ord::cmp(a, b);
    [A: PartialEq, B: PartialEq] (a: &(A, B), b: &(A, B)) -> bool = PartialEq::eq(a, b);
    [A: PartialEq, B: PartialEq] (a: &(A, B), b: &(A, B)) -> bool = PartialEq::ne(a, b);
    [T: ?Sized] (a: &&'a T) -> &'a T = Clone::clone(a);
    [T: ?Sized] (a: &'a &T) -> &'a T = Deref::deref(a);
    [T: ?Sized] (a: &'a &mut T) -> &'a T = Deref::deref(a);
    [T: ?Sized] (a: &'a mut &mut T) -> &'a mut T = DerefMut::deref_mut(a);
    [T] (a: T) -> T = From::from(a);
    [T] (a: T) -> T = std::convert::identity(a);
    [T] (a: T) -> T = std::hint::must_use(a);
    [T] (a: T) -> () = drop(a);
    [T] () -> std::marker::PhantomData<T> = Default::default();
}

model! {
    [T, E: std::fmt::Debug] (a: Result<T, E>) -> T = a.unwrap();
    fn model(a: Result<T, E>) -> T { match a { Ok(a) => a, Err(_error) => panic!() } }

    [T, E: std::fmt::Debug] (a: Result<T, E>, b: &str) -> T = a.expect(b);
    fn model(a: Result<T, E>, _: &str) -> T { match a { Ok(a) => a, Err(_error) => panic!() } }

    [T, U: From<T>] (a: T) -> U = Into::into(a);
    fn converting(a: T) -> U { U::from(a) }

    [T, U: TryFrom<T>] (a: T) -> Result<U, U::Error> = TryInto::try_into(a);
    fn converting(a: T) -> Result<U, U::Error> { U::try_from(a) }

    [T] (a: &mut T, b: T) -> T = std::mem::replace(a, b);
    fn model(a: &mut T, b: T) -> T { primitive::replace(a, b) }

    [T: Default] (a: &mut T) -> T = std::mem::take(a);
    fn model(a: &mut T) -> T { primitive::replace(a, T::default()) }

    [T] (a: &mut T, b: &mut T) -> () = std::mem::swap(a, b);
    fn model(a: &mut T, b: &mut T) -> () { primitive::swap(a, b) }

    [T: ?Sized] (a: &Box<T>) -> &T = Deref::deref(a);
    fn model(a: &Box<T>) -> &T { &**a }

    [T: ?Sized] (a: &Box<T>) -> &T = AsRef::as_ref(a);
    fn model(a: &Box<T>) -> &T { &**a }

    [T: ?Sized] (a: &mut Box<T>) -> &mut T = DerefMut::deref_mut(a);
    fn model(a: &mut Box<T>) -> &mut T { &mut **a }

    [T: ?Sized] (a: &mut Box<T>) -> &mut T = AsMut::as_mut(a);
    fn model(a: &mut Box<T>) -> &mut T { &mut **a }

    [T] (a: *mut T) -> Option<std::ptr::NonNull<T>> = std::ptr::NonNull::new(a);
    fn model(a: *mut T) -> Option<*mut T> { if a.is_null() { None } else { Some(a) } }

    [T: ?Sized] (a: std::ptr::NonNull<T>) -> *mut T = a.as_ptr();
    fn model(a: *mut T) -> *mut T { a }

    [T] (a: *mut T) -> bool = a.is_null();
    fn model(a: *mut T) -> bool { a == std::ptr::null_mut() }

    [T] (a: *const T) -> bool = a.is_null();
    fn model(a: *const T) -> bool { a == std::ptr::null() }

    [T, U] (a: *mut T) -> *mut U = a.cast();
    fn model(a: *mut T) -> *mut U { a as *mut U }

    [T, U] (a: *const T) -> *const U = a.cast();
    fn model(a: *const T) -> *const U { a as *const U }

    [T] (a: *mut T) -> *const T = a.cast_const();
    fn model(a: *mut T) -> *mut T { a }

    [T] (a: *const T) -> *mut T = a.cast_mut();
    fn model(a: *mut T) -> *mut T { a }

    [T: ?Sized] (a: &T) -> *const T = std::ptr::from_ref(a);
    fn model(a: &T) -> *const T { a }

    [T: ?Sized] (a: &mut T) -> *mut T = std::ptr::from_mut(a);
    fn model(a: &mut T) -> *mut T { a }

    [T: ?Sized] (a: *const T, b: *const T) -> bool = std::ptr::eq(a, b);
    fn model(a: *const T, b: *const T) -> bool { a == b }
}
