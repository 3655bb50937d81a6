//! Embeds every status family found in `rules/families/`, so that a new one needs no Rust.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const LISTS: [&str; 3] = ["calls", "cleanups", "codes"];
/// As in `src/api/vocabulary.rs`.
const OPENING: usize = 4;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules/families");
    println!("cargo::rerun-if-changed=rules/api");
    let mut names = Vec::new();
    for entry in fs::read_dir("rules/families")? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(".toml").map(str::to_owned));
    }
    names.sort();
    let mut table = String::from("&[");
    for name in names {
        let description = fs::read_to_string(format!("rules/families/{name}.toml"))?;
        // These lists are long, so they are parsed here rather than at each start.
        let path = format!("rules/api/{name}.toml");
        let read =
            || -> Result<BTreeMap<String, String>, Box<dyn Error>> { Ok(toml::from_str(&fs::read_to_string(&path)?)?) };
        let is_derived = description.lines().any(|line| line == "[derive]");
        let lists = if is_derived { read().map_err(|error| format!("{path}: {error}"))? } else { BTreeMap::new() };
        if let Some(unknown) = lists.keys().find(|key| !LISTS.contains(&key.as_str())) {
            return Err(format!("{path}: unknown key `{unknown}`").into());
        }
        let [calls, cleanups, codes] = LISTS.map(|key| lists.get(key).map_or("", String::as_str));
        let words = lists.values().flat_map(|list| list.split_ascii_whitespace());
        let openings = Vec::from_iter(words.filter_map(|word| word.get(..OPENING)).collect::<BTreeSet<_>>());
        let names =
            format!("Names {{ calls: {calls:?}, cleanups: {cleanups:?}, codes: {codes:?}, openings: &{openings:?} }}");
        write!(table, "({name:?}, {description:?}, {names}),")?;
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("families.rs"), table + "]")?;
    Ok(())
}
