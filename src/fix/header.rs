//! The text of the macros that `--fix` generates.
//!
//! They are macros alone, in C90, so they compile before any CUDA header or without one, and a file needs only the
//! family whose macro it expands.

use crate::api::FamilyId;
use crate::lang::cpp::edit::Fit;
pub use crate::report::Form;
use crate::report::GeneratedMacro;
pub use crate::rules::GENERATED_MARK as MARK;

pub const FILE_NAME: &str = "cuda_check_warn.h";
/// The start of a generated macro's name where the project already uses the usual one.
pub const ALTERNATE_PREFIX: &str = "CUDACHECK_";
const ANY_STATUS: &str = "STATUS_CHECK_WARN";

pub const PREAMBLE: &str =
    "/* Written by `cudacheck lint --fix`, and yours to change. Define a macro first to replace it. */\n";

/// What the macros that warn need, each with the C++ header that brings it too.
pub const SYSTEM_HEADERS: [(&str, &str); 2] = [("<errno.h>", "<cerrno>"), ("<stdio.h>", "<cstdio>")];

impl Form {
    pub fn name(self) -> String {
        let warn = |family: FamilyId| family.get().warn.map_or(ANY_STATUS, |warn| &warn.macro_name);
        match self {
            Form::Warn(family) => warn(family).into(),
            Form::Log(family) => format!("{}_LOG", warn(family).trim_end_matches("_WARN")),
            Form::WarnByNumber => ANY_STATUS.into(),
            Form::Clear(family) => format!("{}_CLEAR_ON_FAILURE", warn(family).trim_end_matches("_CHECK_WARN")),
        }
    }

    fn family(self) -> Option<FamilyId> {
        if let Form::Warn(family) | Form::Log(family) | Form::Clear(family) = self { Some(family) } else { None }
    }

    pub fn fit(self) -> Fit {
        if matches!(self, Form::Clear(_)) { Fit::Expression } else { Fit::Statement }
    }

    /// All the family's names that its macro can use.
    pub fn words(self) -> Vec<&'static str> {
        let Some(family) = self.family() else { return Vec::new() };
        let (status, warn) = (family.status.get(), family.get().warn);
        let mut words = vec![&*status.status_types[0], status.success];
        words.extend(status.last_error.map(|last| &*last.get));
        words.extend(
            warn.into_iter()
                .flat_map(|warn| warn.names.iter().map(|it| decoder(it)).chain(warn.quiet.iter().map(String::as_str))),
        );
        words
    }
}

/// The function in one of a family's ways to name a status.
fn decoder(lookup: &str) -> &str {
    lookup.trim_start_matches("(void)").split('(').next().unwrap_or_default()
}

/// All that a header needs in order to define the macro.
pub fn definition(generated: &GeneratedMacro) -> String {
    let includes: String = SYSTEM_HEADERS.iter().map(|(header, _)| format!("#include {header}\n")).collect();
    format!("{includes}\n{}", block(&generated.name, generated.form, &generated.unmapped, false))
}

/// The text that defines the macro as `name`, without the `unmapped` names. With `is_cpp`, no C compiler reads it.
pub fn block(name: &str, form: Form, unmapped: &[&str], is_cpp: bool) -> String {
    let family = form.family();
    let status = family.map(|family| family.status.get());
    let mapped = |word: &'static str| (!unmapped.contains(&word)).then_some(word);
    let declared = status.and_then(|it| mapped(&it.status_types[0]));
    let success = status.and_then(|it| mapped(it.success)).unwrap_or("0");
    let clear = status.and_then(|it| it.last_error).map(|last| format!("(void){}();", last.get));
    let (comment, body) = match form {
        Form::Clear(_) => {
            let clear = format!("if ({MARK} != {success}) {}", clear.unwrap_or_default());
            (
                "Yields the call's status, and clears the recorded error if that is a failure.",
                yielding(name, declared, &clear, is_cpp),
            )
        }
        _ => {
            let comment = match clear {
                Some(_) if matches!(form, Form::Log(_)) => {
                    "Logs a failure and carries on. The error stays recorded, so a later check still finds it."
                }
                Some(_) => "Logs a failure, clears it so that no later check finds it, and carries on.",
                None => "Logs a failure and carries on.",
            };
            let clear = clear.filter(|_| matches!(form, Form::Warn(_)));
            let mut lines = vec![
                "do {".to_owned(),
                format!("  {} {MARK} = (call);", declared.unwrap_or("int")),
                format!("  if ({MARK} != {success}) {{"),
            ];
            lines.extend(on_failure(family, unmapped, clear).into_iter().map(|line| format!("    {line}")));
            lines.extend(["  }".into(), "} while (0)".into()]);
            (comment, define(name, &lines))
        }
    };
    format!("/* {comment} */\n#ifndef {name}\n{body}#endif\n")
}

fn on_failure(family: Option<FamilyId>, unmapped: &[&str], clear: Option<String>) -> Vec<String> {
    let warn = family.and_then(|family| family.get().warn);
    let lookup = warn.and_then(|warn| warn.names.iter().find(|it| !unmapped.contains(&decoder(it))));
    let lookup = lookup.map(|it| it.replace("$status", MARK).replace("$name", "cudacheck_name_"));
    // An enumeration may be unsigned, which `%d` is not for, and either style of cast draws a warning somewhere.
    let mut lines = vec![format!("int cudacheck_errno_ = errno, cudacheck_code_ = {MARK};")];
    let name = match lookup {
        Some(lookup) if lookup.contains("cudacheck_name_") => {
            lines.extend([r#"const char *cudacheck_name_ = "";"#.into(), format!("{lookup};")]);
            Some(r#"cudacheck_name_ ? cudacheck_name_ : "unknown""#.into())
        }
        lookup => lookup,
    };
    lines.extend(clear);
    let print = [
        format!(
            r#"fprintf(stderr, "%s:%d: %s failed{} (%d)\n", __FILE__, __LINE__, #call,"#,
            name.as_ref().map_or("", |_| ": %s")
        ),
        format!("        {}cudacheck_code_);", name.map_or(String::new(), |name| format!("{name}, "))),
    ];
    let quiet = warn.into_iter().flat_map(|warn| &warn.quiet).filter(|code| !unmapped.contains(&code.as_str()));
    let conditions: Vec<String> = quiet.map(|code| format!("{MARK} != {code}")).collect();
    match conditions.is_empty() {
        true => lines.extend(print),
        false => {
            lines.push(format!("if ({}) {{", conditions.join(" && ")));
            lines.extend(print.map(|line| format!("  {line}")).into_iter().chain(["}".into()]));
        }
    }
    lines.push("errno = cudacheck_errno_;".into());
    lines
}

fn yielding(name: &str, declared: Option<&str>, clear: &str, is_cpp: bool) -> String {
    let lambda = [
        format!("([]({} {MARK}) {{", declared.unwrap_or("auto")),
        format!("  {clear}"),
        format!("  return {MARK};"),
        "}(call))".into(),
    ];
    if is_cpp {
        return define(name, &lambda);
    }
    let statements = [
        "__extension__({".into(),
        format!("  {} {MARK} = (call);", declared.unwrap_or("__auto_type")),
        format!("  {clear}"),
        format!("  {MARK};"),
        "})".into(),
    ];
    format!("#ifdef __cplusplus\n{}#else\n{}#endif\n", define(name, &lambda), define(name, &statements))
}

/// With its backslashes in a column.
fn define(name: &str, body: &[String]) -> String {
    let lines: Vec<String> =
        std::iter::once(format!("#define {name}(call)")).chain(body.iter().map(|line| format!("  {line}"))).collect();
    let width = lines.iter().map(String::len).max().unwrap_or(0);
    let continued = lines[..body.len()].iter().map(|line| format!("{line:width$} \\\n"));
    continued.chain([format!("{}\n", lines[body.len()])]).collect()
}
