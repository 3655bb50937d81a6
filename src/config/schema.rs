//! Generates `cudacheck.schema.json` from the types that read the settings. Their comments are its descriptions.

use std::borrow::Cow;
use std::path::Path;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::json;

use super::{At, File};
use crate::api;
use crate::rules::RULES;

impl<T: JsonSchema> JsonSchema for At<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

/// A type whose schema comes from the built-in tables.
macro_rules! described {
    ($name:ident, |$generator:pat_param| $schema:expr) => {
        pub struct $name;

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

fn rule_names() -> Vec<&'static str> {
    RULES.iter().map(|rule| rule.name).collect()
}

fn family_names() -> Vec<&'static str> {
    api::get().families().iter().map(|family| family.name).collect()
}

const GLOB: &str = r"[*?\[{]";

described!(Rule, |_| json_schema!({"type": "string", "anyOf": [{"enum": rule_names()}, {"pattern": GLOB}]}));
described!(Family, |_| json_schema!({"type": "string", "enum": family_names()}));
described!(Levels, |generator| {
    let level = generator.subschema_for::<crate::settings::Level>().to_value();
    let rules: serde_json::Map<_, _> = rule_names().into_iter().map(|name| (name.into(), level.clone())).collect();
    json_schema!({"type": "object", "properties": rules, "patternProperties": {(GLOB): level}, "additionalProperties": false})
});
described!(FamilyFixes, |_| {
    let keys = super::fixes::KEYS.map(|(key, about)| (key.to_owned(), json!({"type": "string", "description": about})));
    json_schema!({"type": "object", "properties": serde_json::Map::from_iter(keys), "additionalProperties": false})
});
described!(Fix, |generator| {
    let mut schema = FamilyFixes::json_schema(generator).to_value();
    schema["properties"]["header"] = json!({"type": "string", "description": "Where generated macros go."});
    for family in family_names() {
        schema["properties"][family] = generator.subschema_for::<FamilyFixes>().to_value();
    }
    schema.try_into().unwrap()
});

#[test]
fn the_published_schema_is_current() {
    // TOML has no null, which is what the default of most keys would be.
    let without_defaults = RecursiveTransform(|schema: &mut Schema| _ = schema.remove("default"));
    let schema =
        SchemaSettings::draft07().with_transform(without_defaults).into_generator().into_root_schema_for::<File>();
    let text = serde_json::to_string_pretty(&schema).unwrap() + "\n";
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("cudacheck.schema.json");
    if std::env::var("INSTA_UPDATE").is_ok_and(|value| value == "always") {
        std::fs::write(&path, &text).unwrap();
    }
    let published = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(published == text, "run `INSTA_UPDATE=always cargo test --lib schema`");
}
