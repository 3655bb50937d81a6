//! What a file's name says about its language.

use std::path::Path;

use crate::source::Dialect;

/// Of the files that are compiled on their own.
const UNITS: [&str; 11] = ["cu", "c", "cc", "cpp", "cxx", "c++", "cuda", "hip", "mm", "ixx", "cppm"];
const HEADERS: [&str; 15] =
    ["cuh", "h", "hh", "hpp", "hxx", "h++", "hu", "inl", "inc", "ipp", "tpp", "tcc", "txx", "icc", "cuinl"];

/// Other languages from which CUDA is called. Read as C++, such a file would seem clean.
const UNSUPPORTED: [(&str, &[&str]); 16] = [
    ("a notebook", &["ipynb"]),
    ("Fortran", &["cuf", "f", "for", "f77", "f90", "f95", "f03", "f08"]),
    ("Rust", &["rs"]),
    ("Go", &["go"]),
    ("Julia", &["jl"]),
    ("Java", &["java"]),
    ("Kotlin", &["kt"]),
    ("Scala", &["scala"]),
    ("C#", &["cs"]),
    ("JavaScript", &["js", "mjs"]),
    ("TypeScript", &["ts"]),
    ("Ruby", &["rb"]),
    ("Lua", &["lua"]),
    ("Swift", &["swift"]),
    ("Zig", &["zig"]),
    ("PTX", &["ptx"]),
];

fn has_extension(path: &Path, list: &[&str]) -> bool {
    path.extension().is_some_and(|found| list.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// The name of what a template generates, such as `a.cu` for `a.cu.in`. Any other path stays as it is.
fn generated(path: &Path) -> &Path {
    path.file_stem().filter(|_| Dialect::of(path).is_some()).map_or(path, Path::new)
}

/// Whether it is C, C++ or CUDA, or a template of that.
pub fn is_source(path: &Path) -> bool {
    let output = generated(path);
    // Kernels often go by `name.jinja` alone. Most other templates say what they generate.
    let is_bare_jinja = || output.extension().is_none() && has_extension(path, &["jinja", "jinja2"]);
    has_extension(output, &UNITS) || has_extension(output, &HEADERS) || is_bare_jinja()
}

/// Like [`is_source`], with the endings that the `extensions` setting adds.
pub fn is_source_with(path: &Path, extensions: &[String]) -> bool {
    let ends_with = |path: &Path, extension: &String| {
        let name = path.as_os_str().as_encoded_bytes();
        let ending = name.len().checked_sub(extension.len() + 1).map(|dot| &name[dot..]);
        ending.is_some_and(|ending| ending[0] == b'.' && ending[1..].eq_ignore_ascii_case(extension.as_bytes()))
    };
    is_source(path) || extensions.iter().any(|it| ends_with(path, it) || ends_with(generated(path), it))
}

/// Whether the Python front end reads it, as it does Cython.
pub fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|found| found == "py") || is_cython(path)
}

pub fn is_cython(path: &Path) -> bool {
    has_extension(path, &["pyx", "pxd", "pxi"])
}

pub fn is_header(path: &Path) -> bool {
    !has_extension(generated(path), &UNITS)
}

/// Whether a walk takes it.
pub fn is_linted(path: &Path, extensions: &[String]) -> bool {
    is_source_with(path, extensions) || is_python(path)
}

/// Why a file is skipped, if its language is known and not supported.
pub fn unsupported_language(path: &Path, extensions: &[String]) -> Option<String> {
    let output = generated(path);
    let language = match UNSUPPORTED.iter().find(|(_, list)| has_extension(output, list)) {
        _ if is_source_with(path, extensions) => return None,
        Some((language, _)) => language,
        None if is_python(path) => return None,
        None if is_cython(output) => "a template of Cython",
        None if is_python(output) => "a template of Python",
        None => return None,
    };
    Some(format!("was skipped: it is {language}, which cudacheck does not read"))
}
