//! What the command line may go on with. Each command's usage says what kind of thing it takes.

use hotstep_messages::{Command, Found, Reply, Survey, TimeCommand, help, is_name, last_name};

use crate::model::Model;

/// Words that may replace the end of a line.
pub struct Completions {
    /// Where that end starts.
    pub start: usize,
    pub words: Vec<String>,
}

pub fn complete(line: &str, model: &Model) -> Completions {
    let word = line.rsplit(' ').next().unwrap_or_default();
    let ending = |end: &str, words: Vec<String>| Completions {
        start: line.len() - end.len(),
        words: words.into_iter().filter(|it| it.starts_with(end)).collect(),
    };
    let Some((command, arguments)) = line.trim_start().split_once(' ') else {
        return ending(word, commands());
    };
    let described = help(Some(command)).unwrap_or_default();
    let (usage, summary) = described.split_once("  ").unwrap_or_default();
    let is_first = arguments.trim_start() == word;
    let takes = |kinds: &[&str]| kinds.iter().any(|kind| usage.contains(kind));
    if takes(&["COMMAND"]) {
        ending(word, commands())
    } else if takes(&["WHERE"]) {
        let mut words = ["start", "end", "deopt ", "hit "]
            .map(str::to_owned)
            .to_vec();
        if let Some(Reply::Bookmarks { bookmarks }) =
            model.reply(Command::Time(TimeCommand::Bookmarks))
        {
            words.extend(bookmarks.iter().map(|it| it.name.clone()));
        }
        ending(arguments.trim_start(), words)
    } else if takes(&["WHAT"]) && is_first {
        let choices = summary.split([' ', ',', '`']).filter(|it| is_name(it));
        let is_choice = |it: &&str| format!("{command} {it}").parse::<Command>().is_ok();
        let choices = choices.filter(|it| it.len() > 1).filter(is_choice);
        ending(word, choices.map(str::to_owned).collect())
    } else if takes(&["WHAT"]) || (takes(&["LOC", "FUNCTION", "PATTERN"]) && is_first) {
        ending(word, places(word, model))
    } else {
        let names = match model.survey(Survey::Names(arguments.to_owned())) {
            Some(Found::Names(names)) => names.clone(),
            _ => Vec::new(),
        };
        ending(last_name(line), names)
    }
}

fn commands() -> Vec<String> {
    let names = hotstep_messages::complete("").into_iter();
    names.map(|name| format!("{name} ")).collect()
}

fn places(start: &str, model: &Model) -> Vec<String> {
    let mut places = Vec::new();
    for (path, file) in model.files() {
        let name = if file.name().starts_with(start) {
            file.name()
        } else {
            &path
        };
        places.push(format!("{name}:"));
    }
    if let Some(Found::Functions(found)) = model.survey(Survey::Functions(start.to_owned())) {
        for (name, _) in found {
            let method = name.rsplit('.').next().filter(|it| it.starts_with(start));
            places.push(method.unwrap_or(name).to_owned());
        }
    }
    places.sort();
    places.dedup();
    places
}
