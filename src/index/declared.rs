//! Graphs for wrappers that are described instead of defined: by the settings or the built-in table.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::kept::Expansion;
use super::project::Index;
use crate::api;
use crate::ir::Wrapper;
use crate::lang::cpp::syntax::Skim;
use crate::settings::{Declared, OnFailure, Role};
use crate::source::Source;

pub fn built_in(name: &str) -> Option<&'static Declared> {
    static TABLE: LazyLock<BTreeMap<String, Declared>> = LazyLock::new(|| {
        toml::from_str(include_str!("../../rules/macros.toml")).expect("the embedded macro table is valid")
    });
    TABLE.get(name)
}

impl Index {
    /// Writes a macro that behaves as described, and reads it like any other.
    pub fn model(&self, declared: &Declared, arguments: Option<u32>) -> Option<Arc<Wrapper>> {
        let arguments = arguments.unwrap_or(0);
        self.models.get_or((declared.clone(), arguments), || {
            let text = format!("#define MODEL{}\n", definition(declared));
            let file = self.add(Arc::new(Source::new(Default::default(), text)), Skim::default());
            let Expansion::Wrapper(wrapper) =
                self.macro_expansion(file, file.outline().all().next()?, Some(arguments), None, 0)
            else {
                return None;
            };
            let mut wrapper = Wrapper::clone(&wrapper);
            wrapper.parameters.iter_mut().for_each(|parameter| parameter.evaluation.may_drop = declared.debug_only);
            Some(Arc::new(wrapper))
        })
    }
}

fn definition(declared: &Declared) -> String {
    let family = declared.family.as_deref().and_then(|name| api::get().family(name));
    let of_family = family.filter(|_| declared.success == 0).map(|family| family.status.get().success.to_owned());
    let success = of_family.unwrap_or_else(|| declared.success.to_string());
    let clear = if declared.clears { "(void)cudaGetLastError();" } else { "" };
    let report = "printf(__VA_ARGS__);";
    let fail = match declared.on_failure {
        OnFailure::Abort => "abort();",
        OnFailure::Throw => "throw 0;",
        OnFailure::Return => "return 1;",
        OnFailure::Continue => "",
    };
    match declared.role {
        Role::Check => format!(
            "(call, ...) do {{ auto status = call; if (status != {success}) {{ {report} {clear} {fail} }} }} while (0)"
        ),
        Role::Assert => format!("(holds, ...) do {{ if (!(holds)) {{ {report} {fail} }} }} while (0)"),
        Role::Launch => "(...) kernel<<<1, 1>>>(__VA_ARGS__)".into(),
        Role::LaunchCheck if declared.debug_only => format!("(...) do {{ {report} }} while (0)"),
        Role::LaunchCheck => {
            let wait = if declared.waits { "(void)cudaDeviceSynchronize();" } else { "" };
            format!("(...) do {{ {report} if (cudaGetLastError() != 0) {{ {fail} }} {wait} }} while (0)")
        }
        Role::PassThrough => "(call, ...) call".into(),
        Role::Clear => format!("(...) do {{ {report} (void)cudaGetLastError(); }} while (0)"),
        Role::Synchronize => format!("(...) do {{ {report} (void)cudaDeviceSynchronize(); }} while (0)"),
        Role::Abort => format!("(...) do {{ {report} abort(); }} while (0)"),
        Role::Throw => format!("(...) do {{ {report} throw 0; }} while (0)"),
        Role::Log => format!("(...) do {{ {report} }} while (0)"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_table_loads() {
        assert_eq!(built_in("C10_CUDA_CHECK").unwrap().on_failure, OnFailure::Throw);
        assert!(built_in("CUDA_CHECK").is_none());
    }
}
