//! The hash functions under `crypto`. A script's hash object holds the number of its state until it is finished.

use std::cell::RefCell;

use hotstep_runtime::{Args, JsResult, Method, Value, Vm};
use sha2::digest::DynDigest;

use super::{text, text_argument};

pub const NATIVES: &[Method] =
    &[
        // Undefined if there is no such algorithm.
        Method::new("startHash", 1, |vm, args| {
            Ok(algorithm(&text_argument(vm, args, 0)?)
                .map_or(Value::UNDEFINED, |state| add(vm, state)))
        }),
        Method::new("copyHash", 1, |vm, args| {
            let copy = with_state(vm, args, |state| state.box_clone());
            Ok(add(vm, copy))
        }),
        Method::new("updateHash", 3, |vm, args| {
            let bytes = text::data_bytes(vm, "data", args.get(1), args.get(2))?;
            with_state(vm, args, |state| state.update(&bytes));
            Ok(Value::UNDEFINED)
        }),
        Method::new("finishHash", 1, finish),
    ];

#[derive(Default)]
struct States {
    all: RefCell<Vec<Box<dyn DynDigest>>>,
    free: RefCell<Vec<usize>>,
}

fn algorithm(name: &str) -> Option<Box<dyn DynDigest>> {
    Some(match name {
        "md5" => Box::new(md5::Md5::default()),
        "sha1" => Box::new(sha1::Sha1::default()),
        "sha224" => Box::new(sha2::Sha224::default()),
        "sha256" => Box::new(sha2::Sha256::default()),
        "sha384" => Box::new(sha2::Sha384::default()),
        "sha512" => Box::new(sha2::Sha512::default()),
        "sha512224" => Box::new(sha2::Sha512_224::default()),
        "sha512256" => Box::new(sha2::Sha512_256::default()),
        _ => return None,
    })
}

fn add(vm: &mut Vm, state: Box<dyn DynDigest>) -> Value {
    let states = vm.extension::<States>();
    let mut all = states.all.borrow_mut();
    let index = states.free.borrow_mut().pop().unwrap_or(all.len());
    match all.get_mut(index) {
        Some(slot) => *slot = state,
        None => all.push(state),
    }
    Value::number(index as f64)
}

fn index(args: Args) -> usize {
    args.get(0)
        .as_exact_int32()
        .expect("it is the number of a state") as usize
}

fn with_state<T>(vm: &mut Vm, args: Args, action: impl FnOnce(&mut dyn DynDigest) -> T) -> T {
    action(&mut *vm.extension::<States>().all.borrow_mut()[index(args)])
}

fn finish(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let digest = with_state(vm, args, |state| state.finalize_reset());
    vm.extension::<States>().free.borrow_mut().push(index(args));
    text::new_array_buffer(vm, &digest)
}
