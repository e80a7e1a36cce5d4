//! Tells a stale map by what it says, since file times survive neither a copy nor a checkout.
//!
//! A true mapping joins two places that exist, and that are both within a word or both not. After an edit to
//! either side, many of those behind it no longer do. An edit that moves nothing goes unnoticed, and harms nothing.

use crate::text::{TextIndex, is_word};
use crate::{MapData, segments};
use hotstep_bytecode::LineColumn;

/// Tools make a few mistakes of their own, so one mapping in this many may be wrong.
const TOLERANCE: usize = 25;

/// Whether a position is within a word, if it exists.
fn splits_word(text: &str, index: &TextIndex, at: LineColumn) -> Option<bool> {
    let offset = index.offset(at)? as usize;
    let is_word_at = |offset| {
        text.as_bytes()
            .get(offset)
            .is_some_and(|&byte| is_word(byte))
    };
    Some(at.column > 1 && is_word_at(offset - 1) && is_word_at(offset))
}

/// How the map does not fit the texts, if it does not; an error if it cannot be decoded.
pub(crate) fn misfit(script: &str, data: &MapData) -> Result<Option<String>, String> {
    let index = TextIndex::new(script);
    let texts = data
        .originals
        .iter()
        .map(|original| original.text.as_deref());
    let texts: Vec<_> = texts
        .map(|text| text.map(|text| (text, TextIndex::new(text))))
        .collect();
    let (mut all, mut wrong) = (0, 0);
    for section in &data.sections {
        segments::decode(section, |segment| {
            let Some(position) = segment.original else {
                return;
            };
            let here = splits_word(script, &index, segment.generated);
            let there = match &texts[position.original.index()] {
                Some((text, index)) => splits_word(text, index, position.at),
                None => here,
            };
            all += 1;
            wrong += usize::from(here.is_none() || here != there);
        })?;
    }
    if all == 0 {
        return Err("it maps nothing".to_owned());
    }
    Ok((wrong * TOLERANCE > all)
        .then(|| format!("{wrong} of its {all} mappings do not fit the code")))
}
