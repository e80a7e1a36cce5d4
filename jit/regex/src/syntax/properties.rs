//! The members of `\p{…}`. oxc has checked that a name is one of the specification's.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use icu_properties::props::{BasicEmoji, GeneralCategory, GeneralCategoryGroup, Script};
use icu_properties::script::ScriptWithExtensions;
use icu_properties::{CodePointMapData, CodePointSetData, EmojiSetData, PropertyParser};
use rustc_hash::FxHashMap;

use super::class::Class;
use crate::set::{CharSet, MAX_CODE_POINT};

/// One on each line, written by the build script.
const EMOJI: &str = include_str!(concat!(env!("OUT_DIR"), "/emoji.txt"));

fn set_of(ranges: impl Iterator<Item = RangeInclusive<u32>>) -> CharSet {
    ranges.map(RangeInclusive::into_inner).collect()
}

/// None for a property that no character has, such as the script `Hrkt`.
pub fn characters(name: &str, value: Option<&str>) -> Option<CharSet> {
    thread_local! {
        /// Finding a category or a script walks all of Unicode.
        static KNOWN: RefCell<FxHashMap<String, Option<CharSet>>> = RefCell::default();
    }
    let key = format!("{name}={}", value.unwrap_or_default());
    KNOWN.with_borrow_mut(|known| {
        let set = known.entry(key).or_insert_with(|| find(name, value));
        set.clone().filter(|set| !set.is_empty())
    })
}

fn find(name: &str, value: Option<&str>) -> Option<CharSet> {
    let script = || PropertyParser::<Script>::new().get_strict(value?);
    Some(match name {
        "General_Category" | "gc" => {
            let group = PropertyParser::<GeneralCategoryGroup>::new().get_strict(value?)?;
            set_of(CodePointMapData::<GeneralCategory>::new().iter_ranges_for_group(group))
        }
        "Script" | "sc" => {
            set_of(CodePointMapData::<Script>::new().iter_ranges_for_value(script()?))
        }
        "Script_Extensions" | "scx" => {
            set_of(ScriptWithExtensions::new().get_script_extensions_ranges(script()?))
        }
        "Any" => CharSet::range(0, MAX_CODE_POINT),
        "ASCII" => CharSet::range(0, 0x7F),
        "Assigned" => find("gc", Some("Unassigned"))?.complement(),
        "space" => find("White_Space", None)?,
        _ => set_of(CodePointSetData::new_for_ecma262(name.as_bytes())?.iter_ranges()),
    })
}

/// The property that a sequence belongs to, by its form: <https://www.unicode.org/reports/tr51/#Emoji_Sets>.
fn property_of(emoji: &str) -> &'static str {
    match emoji.chars().next_back() {
        _ if emoji.contains('\u{200D}') => "RGI_Emoji_ZWJ_Sequence",
        Some('\u{20E3}') => "Emoji_Keycap_Sequence",
        Some('\u{E007F}') => "RGI_Emoji_Tag_Sequence",
        Some('\u{1F1E6}'..='\u{1F1FF}') => "RGI_Emoji_Flag_Sequence",
        Some('\u{1F3FB}'..='\u{1F3FF}') => "RGI_Emoji_Modifier_Sequence",
        _ => "Basic_Emoji",
    }
}

/// A property of strings.
pub fn strings(name: &str) -> Class {
    let (mut class, is_all) = (Class::default(), name == "RGI_Emoji");
    let codes = |text: &str| text.chars().map(u32::from).collect();
    if is_all || name == "Basic_Emoji" {
        let basic = EmojiSetData::new::<BasicEmoji>().static_to_owned();
        let basic = basic.to_code_point_inversion_list_string_list();
        class.characters = set_of(basic.code_points().iter_ranges());
        class.strings.extend(basic.strings().iter().map(codes));
    }
    let sequences = EMOJI.lines().filter(|emoji| match property_of(emoji) {
        "Basic_Emoji" => false,
        property => is_all || property == name,
    });
    class.strings.extend(sequences.map(codes));
    class
}
