//! Embeds every status family found in `rules/families/`, so that a new one needs no Rust.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=rules/families");
    let mut names = Vec::new();
    for entry in fs::read_dir("rules/families")? {
        names.extend(entry?.file_name().to_string_lossy().strip_suffix(".toml").map(str::to_owned));
    }
    names.sort();
    let mut table = String::from("&[");
    for name in names {
        let embed =
            |folder| format!(r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/rules/{folder}/{name}.toml"))"#);
        write!(table, "({name:?}, {}, {}),", embed("families"), embed("api"))?;
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("families.rs"), table + "]")?;
    Ok(())
}
