//! Whether the system headers that a generated macro needs would clash with the project's own names.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::Fixer;
use crate::index::{File, Question};
use crate::ir::name_key;
use crate::lang::cpp::edit;
use crate::lang::cpp::syntax::{Code, Definition, UnitKind, lex};
use crate::limits;
use crate::source::Span;

struct SystemHeader {
    /// It, and the headers that are sure to bring its names.
    brought_by: &'static str,
    /// These clash with a global or a macro of the same name.
    globals: &'static str,
    /// These clash in any scope.
    macros: &'static str,
}

const HEADERS: [SystemHeader; 2] = [
    SystemHeader {
        brought_by: "stdio.h cstdio",
        globals: "FILE fpos_t remove rename renameat tmpfile tmpnam tempnam fclose fflush fopen freopen fdopen fmemopen \
                  setbuf setvbuf setbuffer printf fprintf sprintf snprintf dprintf asprintf vprintf vfprintf vsprintf \
                  vsnprintf scanf fscanf sscanf fgetc getc getchar fputc putc putchar getw putw fgets gets getline \
                  getdelim fputs puts ungetc fread fwrite fseek ftell rewind fgetpos fsetpos clearerr feof ferror perror \
                  fileno popen pclose ctermid stdin stdout",
        macros: "EOF BUFSIZ SEEK_SET SEEK_CUR SEEK_END FILENAME_MAX FOPEN_MAX TMP_MAX stderr",
    },
    SystemHeader {
        brought_by: "errno.h cerrno",
        globals: "error_t",
        macros: "errno E2BIG EACCES EAGAIN EBADF EBADMSG EBUSY ECANCELED ECHILD ECOMM EDEADLK EDOM EEXIST EFAULT EFBIG \
                 EILSEQ EINPROGRESS EINTR EINVAL EIO EISDIR ELOOP EMFILE EMSGSIZE ENFILE ENODATA ENODEV ENOENT ENOEXEC \
                 ENOKEY ENOMEM ENOMSG ENOSPC ENOSYS ENOTDIR ENOTEMPTY ENOTSUP ENXIO EOVERFLOW EPERM EPIPE EPROTO ERANGE \
                 EREMOTE ERESTART EROFS ESRCH ESTALE ETIME ETIMEDOUT EUSERS EWOULDBLOCK",
    },
];

static MACROS: LazyLock<[AhoCorasick; 2]> =
    LazyLock::new(|| HEADERS.map(|header| AhoCorasick::new(header.macros.split(' ')).expect("the words are few")));

impl Fixer<'_> {
    /// Whether a generated macro would not compile in the fixed file, even if that has those headers already.
    pub(super) fn hides_printing(&self) -> bool {
        *self.known.hides_printing.get_or_init(|| {
            let is_used = |name: &str| matches!(name, "fprintf" | "stderr");
            let poisons = |file: &File| {
                let mut rests =
                    memchr::memmem::find_iter(file.text().as_bytes(), " poison ").map(|at| &file.text()[at..]);
                rests.any(|rest| rest.lines().take(1).flat_map(str::split_whitespace).any(is_used))
            };
            self.parsed.configurations(&self.source.text).any(|code| edit::declares_any(code, is_used))
                || self.scope.any_file(Question("poisons printing", 0), poisons)
        })
    }

    /// Whether `file`, or one that includes it, would stop compiling if `file` brought those headers.
    pub(super) fn clashes(&self, file: &File) -> bool {
        let index = self.scope.index;
        let breaks = |unit: &File| {
            (0..).zip(HEADERS.iter().zip(&*MACROS)).any(|(key, (header, macros))| {
                let in_unit = |question: &'static str, test: &dyn Fn(&File) -> bool| {
                    test(unit) || index.included_where(unit, Question(question, key), test).next().is_some()
                };
                let brings_it = |file: &File| {
                    let mut paths = file.skim.listing.includes.iter();
                    paths.any(|(path, _)| header.brought_by.split(' ').any(|known| known == &**path))
                };
                !in_unit("includes the system header", &brings_it)
                    && in_unit("takes a name of the system header", &|file| takes_a_name(file, header, macros))
            })
        };
        let units = index.nearest_includers(file, limits::FIX_INCLUDERS);
        units.into_iter().any(|id| self.style.clashing_files.get_or(id, || breaks(index.file(id))))
    }
}

fn takes_a_name(file: &File, header: &SystemHeader, macros: &AhoCorasick) -> bool {
    let is_global =
        |it: &Definition| it.kind != UnitKind::Prototype && !it.is_default && it.scope.start == it.scope.end;
    let defines = |name: &str| {
        let key = name_key(name.as_bytes());
        file.skim.listing.defined.binary_search(&(key as u32)).is_ok() && file.outline().named(key).any(is_global)
    };
    let declares = || {
        let tokens = lex(file.text(), Span::new(0, file.text().len())).tokens;
        let is_its_macro = |name: &str| macros.is_match(name) && header.macros.split(' ').any(|it| it == name);
        edit::declares_any(Code { source: file.text(), tokens: &tokens }, is_its_macro)
    };
    header.globals.split(' ').chain(header.macros.split(' ')).any(defines)
        || (macros.is_match(file.text()) && declares())
}
