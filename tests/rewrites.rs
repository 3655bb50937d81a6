//! One fault, written in many ways that mean the same, gets one finding. Set `CUDACHECK_TEST_SEED` to try other ways.

mod support;

use fastrand::Rng;
use support::{Tree, seeded};

const PRELUDE: &str = "#include <cuda_runtime.h>
#define OK(call) do { if ((call) != cudaSuccess) abort(); } while (0)
struct Box { int size; float* data; };
struct Crate { Box box; };
extern float* device;
extern float sink;
";

const ALLOCATE: &str = "OK(cudaMalloc(&@, 4));";
const PIN: &str = "OK(cudaMallocHost(&@, 4));";
const FREE: &str = "OK(cudaFree(@));";
const UNPIN: &str = "OK(cudaFreeHost(@));";
const CLEAR: &str = "OK(cudaMemset(@, 0, 4));";
const DOWNLOAD: &str = "OK(cudaMemcpyAsync(@, device, 4, cudaMemcpyDeviceToHost, 0));";
const WAIT: &str = "OK(cudaStreamSynchronize(0));";
const READ: &str = "sink = @[0];";

/// Statements in which `@` is one pointer, and the rule that reports them.
const STORIES: [(&[&str], Option<&str>); 8] = [
    (&[ALLOCATE, CLEAR, FREE], None),
    (&[ALLOCATE, CLEAR], Some("missing-free")),
    (&[ALLOCATE, FREE, FREE], Some("double-free")),
    (&[ALLOCATE, FREE, CLEAR], Some("use-after-free")),
    (&[ALLOCATE, CLEAR, UNPIN], Some("mismatched-free")),
    (&[ALLOCATE, READ, FREE], Some("wrong-memory-space")),
    (&[PIN, DOWNLOAD, WAIT, READ, UNPIN], None),
    (&[PIN, DOWNLOAD, READ, WAIT, UNPIN], Some("copy-in-flight")),
];

struct Writer<'a> {
    rng: &'a mut Rng,
    /// What stands before the function.
    definitions: String,
    body: String,
    /// The ways to name the pointer so far.
    spellings: Vec<String>,
}

impl Writer<'_> {
    fn name(&mut self) -> String {
        format!("n_{}", (0..8).map(|_| self.rng.lowercase()).collect::<String>())
    }

    fn pointer(&mut self) -> String {
        self.spellings[self.rng.usize(..self.spellings.len())].clone()
    }

    /// Declares the variable that is allocated to.
    fn declare(&mut self) {
        let name = self.name();
        let (kind, path) = [("float*", ""), ("Box", ".data"), ("Crate", ".box.data")][self.rng.usize(..3)];
        self.body += &format!("  {kind} {name};\n");
        self.spellings.push(format!("{name}{path}"));
    }

    /// Gives the pointer one more name.
    fn copy(&mut self) {
        let (name, pointer) = (self.name(), self.pointer());
        let (declaration, spelling) = match self.rng.usize(..4) {
            0 => (format!("float* {name} = {pointer};"), name),
            1 => (format!("float*& {name} = {pointer};"), name),
            2 => (format!("Box {name}; {name}.data = {pointer};"), format!("{name}.data")),
            _ => (format!("float** {name} = &{pointer};"), format!("(*{name})")),
        };
        self.body += &format!("  {declaration}\n");
        self.spellings.push(spelling);
    }

    fn unrelated(&mut self) {
        let name = self.name();
        self.body += &match self.rng.usize(..4) {
            0 => format!("  int {name} = count * 2;\n"),
            1 => format!("  if (count > {}) printf(\"{name}\");\n", self.rng.u8(..)),
            2 => format!("  for (int {name} = 0; {name} < count; ++{name}) sink += {name};\n"),
            _ => format!("  int {name}; OK(cudaGetDevice(&{name}));\n"),
        };
    }

    /// Writes `statement` in place, or behind up to three functions, methods and macros.
    fn run(&mut self, statement: &str) {
        let parameter = if statement.contains("&@") { "float*& block" } else { "float* block" };
        let mut statement = statement.to_owned();
        for _ in 0..self.rng.usize(..4) {
            let (name, inner) = (self.name(), statement.replace('@', "block"));
            let (definition, call) = match self.rng.usize(..3) {
                0 => (format!("static void {name}({parameter}) {{ {inner} }}"), format!("{name}(@);")),
                1 => (
                    format!("struct T{name} {{ void go({parameter}) {{ {inner} }} }};"),
                    format!("{{ T{name} {name}; {name}.go(@); }}"),
                ),
                _ => (format!("#define M{name}(block) do {{ {inner} }} while (0)"), format!("M{name}(@);")),
            };
            self.definitions += &format!("{definition}\n");
            statement = call;
        }
        let pointer = self.pointer();
        self.body += &format!("  {}\n", statement.replace('@', &pointer));
    }
}

fn written(story: &[&str], rng: &mut Rng) -> String {
    let mut writer = Writer { rng, definitions: String::new(), body: String::new(), spellings: Vec::new() };
    writer.declare();
    for statement in story {
        writer.run(statement);
        for _ in 0..writer.rng.usize(..3) {
            if writer.rng.bool() { writer.copy() } else { writer.unrelated() }
        }
    }
    format!("{PRELUDE}{}void story(int count) {{\n{}}}\n", writer.definitions, writer.body)
}

#[test]
fn a_story_has_its_finding_however_it_is_written() {
    let (mut rng, tree) = (seeded(), Tree::new(&[]));
    let stories = STORIES.iter().cycle().take(STORIES.len() * 50).zip(0..);
    let files: Vec<_> =
        stories.map(|(&(story, rule), at)| (format!("{at}.cu"), written(story, &mut rng), rule)).collect();
    files.iter().for_each(|(path, text, _)| tree.write(path, text));
    let findings = tree.findings(".");
    let mut faults = Vec::new();
    for (path, text, rule) in &files {
        let own = findings.iter().filter(|finding| finding.starts_with(&format!("{path}:")));
        let rules: Vec<&str> = own.map(|finding| finding.rsplit(' ').next().unwrap()).collect();
        if rules != rule.as_slice() {
            faults.push(format!("{rules:?} in place of {rule:?}:\n{}", &text[PRELUDE.len()..]));
        }
    }
    faults.sort_by_key(String::len);
    assert!(faults.is_empty(), "{} differ. The shortest:\n{}", faults.len(), faults[..faults.len().min(8)].join("\n"));
}
