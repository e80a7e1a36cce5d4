//! `Uint8Array` to and from base64 and hex.

use std::cell::Cell;

use hotstep_layout::TypedArrayKind as Kind;
use hotstep_runtime::{
    Args, Attributes, Class, JsObject, JsResult, JsString, Method, Throw, TypedArray, Units, Value,
    ValueExt, Vm,
};

use super::buffer::{incompatible_receiver, size};
use super::create::allocate;
use super::length_in_bounds;

const STATICS: &[Method] = &[
    Method::new("fromBase64", 1, |vm, args| decode_new(vm, args, true)),
    Method::new("fromHex", 1, |vm, args| decode_new(vm, args, false)),
];

const METHODS: &[Method] = &[
    Method::new("toBase64", 0, to_base64),
    Method::new("setFromBase64", 1, |vm, args| decode_into(vm, args, true)),
    Method::new("toHex", 0, to_hex),
    Method::new("setFromHex", 1, |vm, args| decode_into(vm, args, false)),
];

pub fn install(vm: &mut Vm) {
    let constructor = vm.class_constructor(Class::Uint8Array);
    vm.define_methods(constructor, STATICS);
    vm.define_methods(vm.prototype(Class::Uint8Array), METHODS);
}

type Alphabet = &'static [u8; 64];

const ALPHABETS: &[(&str, Alphabet)] = &[
    (
        "base64",
        b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    ),
    (
        "base64url",
        b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
    ),
];

/// What to do with a last chunk of fewer than four digits.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LastChunk {
    Loose,
    Strict,
    StopBeforePartial,
}

const LAST_CHUNKS: &[(&str, LastChunk)] = &[
    ("loose", LastChunk::Loose),
    ("strict", LastChunk::Strict),
    ("stop-before-partial", LastChunk::StopBeforePartial),
];

fn options_object(vm: &mut Vm, value: Value) -> JsResult<Option<JsObject>> {
    if value.is_undefined() || value.is_object() {
        Ok(value.as_object())
    } else {
        Err(vm.type_error("invalid_argument"))
    }
}

fn option(vm: &mut Vm, options: Option<JsObject>, name: &str) -> JsResult<Value> {
    let key = vm.key(name);
    options.map_or(Ok(Value::UNDEFINED), |options| options.get(vm, key))
}

/// The first of `choices` is the default.
fn choice<T: Copy>(
    vm: &mut Vm,
    options: Option<JsObject>,
    name: &str,
    choices: &[(&str, T)],
) -> JsResult<T> {
    let value = option(vm, options, name)?;
    let text = value.as_string().map(|text| text.to_string());
    let chosen = choices
        .iter()
        .find(|(name, _)| value.is_undefined() || text.as_deref() == Some(name));
    chosen.map(|&(_, chosen)| chosen).ok_or_else(|| {
        let value = vm.describe(value);
        vm.type_error(format!("invalid option {value}"))
    })
}

fn this_bytes(vm: &mut Vm, args: Args) -> JsResult<TypedArray> {
    let array = TypedArray::from_value(vm, args.this).filter(|array| array.kind() == Kind::Uint8);
    array.ok_or_else(|| incompatible_receiver(vm, args, "Uint8Array"))
}

fn to_base64(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let (array, options) = (this_bytes(vm, args)?, options_object(vm, args.get(0))?);
    let alphabet = choice(vm, options, "alphabet", ALPHABETS)?;
    let omits_padding = option(vm, options, "omitPadding")?.to_boolean();
    let length = length_in_bounds(vm, array)?;
    let (digits, padded) = ((4 * length).div_ceil(3), 4 * length.div_ceil(3));
    vm.check_string_length(padded)?;
    let mut text = vec![0; padded];
    for (to, from) in text.chunks_exact_mut(4).zip(array.bytes().chunks(3)) {
        let byte = |index| usize::from(from.get(index).map_or(0, Cell::get));
        let bits = byte(0) << 16 | byte(1) << 8 | byte(2);
        to.copy_from_slice(&[18, 12, 6, 0].map(|shift| alphabet[bits >> shift & 63]));
    }
    text[digits..].fill(b'=');
    Ok(vm
        .string_from_units(Units::Latin1(
            &text[..if omits_padding { digits } else { padded }],
        ))
        .value())
}

fn to_hex(vm: &mut Vm, args: Args) -> JsResult<Value> {
    let array = this_bytes(vm, args)?;
    let length = length_in_bounds(vm, array)?;
    vm.check_string_length(2 * length)?;
    let digits = |byte: &Cell<u8>| {
        [byte.get() >> 4, byte.get() & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
    };
    let text: Vec<u8> = array.bytes().iter().flat_map(digits).collect();
    Ok(vm.string_from_units(Units::Latin1(&text)).value())
}

/// Turns text into at most `room` bytes. What came before an error is kept.
struct Decoder {
    text: JsString,
    /// None for hex.
    base64: Option<(Alphabet, LastChunk)>,
    bytes: Vec<u8>,
}

/// The message of a `SyntaxError`.
type Malformed = &'static str;

const BAD_HEX: Malformed = "Input string must contain hex characters in even length";
const BAD_CHARACTER: Malformed = "Found a character that cannot be part of a valid base64 string.";
const INCOMPLETE: Malformed =
    "The base64 input terminates with a single character, excluding padding (=).";
const EXTRA_BITS: Malformed = "The base64 input terminates with non-zero padding bits.";

impl Decoder {
    fn new(vm: &mut Vm, args: Args, is_base64: bool) -> JsResult<Decoder> {
        let text = args
            .get(0)
            .as_string()
            .ok_or_else(|| vm.type_error("input argument must be a string"))?;
        let mut base64 = None;
        if is_base64 {
            let options = options_object(vm, args.get(1))?;
            base64 = Some((
                choice(vm, options, "alphabet", ALPHABETS)?,
                choice(vm, options, "lastChunkHandling", LAST_CHUNKS)?,
            ));
        }
        Ok(Decoder {
            text,
            base64,
            bytes: Vec::new(),
        })
    }

    /// Gives how many code units were read.
    fn run(&mut self, vm: &mut Vm, room: usize) -> Result<usize, Malformed> {
        let text = self.text.units(vm);
        match self.base64 {
            Some((alphabet, last_chunk)) => self.decode_base64(text, room, alphabet, last_chunk),
            None => self.decode_hex(text, room),
        }
    }

    fn decode_hex(&mut self, text: Units, room: usize) -> Result<usize, Malformed> {
        if !text.len().is_multiple_of(2) {
            return Err(BAD_HEX);
        }
        let digit = |index| {
            char::from_u32(text.at(index).into())
                .and_then(|c| c.to_digit(16))
                .ok_or(BAD_HEX)
        };
        for index in 0..room.min(text.len() / 2) {
            self.bytes
                .push((digit(2 * index)? << 4 | digit(2 * index + 1)?) as u8);
        }
        Ok(2 * self.bytes.len())
    }

    /// <https://tc39.es/proposal-arraybuffer-base64/spec/#sec-frombase64>
    fn decode_base64(
        &mut self,
        text: Units,
        room: usize,
        alphabet: Alphabet,
        last_chunk: LastChunk,
    ) -> Result<usize, Malformed> {
        const PADDING: u16 = b'=' as u16;
        let mut values = [None; 128];
        for (value, &digit) in (0_u8..).zip(alphabet) {
            values[usize::from(digit)] = Some(value);
        }
        let mut units = text
            .iter()
            .enumerate()
            .filter(|(_, unit)| !matches!(unit, 9 | 10 | 12 | 13 | 32));
        let (mut read, mut chunk, mut digits) = (0, 0_u32, 0);
        let stops_early = last_chunk == LastChunk::StopBeforePartial;
        loop {
            if self.bytes.len() == room {
                return Ok(read);
            }
            let (index, unit) = match units.next() {
                None if digits == 0 => return Ok(text.len()),
                None if stops_early => return Ok(read),
                None if digits == 1 || last_chunk == LastChunk::Strict => return Err(INCOMPLETE),
                None => break,
                Some((_, PADDING)) if digits < 2 => return Err(BAD_CHARACTER),
                Some((_, PADDING)) => match (digits == 2).then(|| units.next()) {
                    Some(None) if stops_early => return Ok(read),
                    None | Some(Some((_, PADDING))) if units.next().is_none() => break,
                    _ => return Err(BAD_CHARACTER),
                },
                Some(next) => next,
            };
            let value = values
                .get(usize::from(unit))
                .copied()
                .flatten()
                .ok_or(BAD_CHARACTER)?;
            // With this digit, the chunk would give more bytes than are left.
            if digits > room - self.bytes.len() {
                return Ok(read);
            }
            (chunk, digits) = (chunk << 6 | u32::from(value), digits + 1);
            if digits == 4 {
                self.bytes.extend_from_slice(&chunk.to_be_bytes()[1..]);
                (read, chunk, digits) = (index + 1, 0, 0);
            }
        }
        let bytes = (chunk << (6 * (4 - digits))).to_be_bytes();
        if last_chunk == LastChunk::Strict && bytes[digits] != 0 {
            return Err(EXTRA_BITS);
        }
        self.bytes.extend_from_slice(&bytes[1..digits]);
        Ok(text.len())
    }

    fn copy_to(&self, array: TypedArray) {
        array
            .bytes()
            .iter()
            .zip(&self.bytes)
            .for_each(|(to, &byte)| to.set(byte));
    }
}

fn syntax_error(vm: &mut Vm, message: Malformed) -> Throw {
    vm.throw_error(Class::SyntaxError, message)
}

fn decode_new(vm: &mut Vm, args: Args, is_base64: bool) -> JsResult<Value> {
    let mut decoder = Decoder::new(vm, args, is_base64)?;
    decoder
        .run(vm, usize::MAX)
        .map_err(|message| syntax_error(vm, message))?;
    let array = allocate(vm, Kind::Uint8, decoder.bytes.len())?;
    decoder.copy_to(array);
    Ok(array.object().value())
}

fn decode_into(vm: &mut Vm, args: Args, is_base64: bool) -> JsResult<Value> {
    let (array, mut decoder) = (this_bytes(vm, args)?, Decoder::new(vm, args, is_base64)?);
    let room = length_in_bounds(vm, array)?;
    let read = decoder.run(vm, room);
    decoder.copy_to(array);
    let read = read.map_err(|message| syntax_error(vm, message))?;
    let result = vm.new_object();
    vm.define_value(result, "read", size(read), Attributes::DEFAULT);
    vm.define_value(
        result,
        "written",
        size(decoder.bytes.len()),
        Attributes::DEFAULT,
    );
    Ok(result.value())
}
