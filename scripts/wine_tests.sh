#!/usr/bin/env bash
# Builds cudacheck for Windows, and runs its tests of paths, fixes, git and the server under Wine. Arguments replace
# that choice, and go to `cargo test`. It needs Debian 12, cc, make and micromamba. It installs Wine and MinGW with
# apt-get, and keeps all else under target/wine.
set -euo pipefail
cd "$(dirname "$0")/.."

cache=${CARGO_TARGET_DIR:-$PWD/target}/wine
mingw=x86_64-w64-mingw32
debian_packages=(gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev wine wine64)
# Debian and conda-forge have no standard library for this target, so it is built from its source.
rust_packages=({rust,rust-src,rust-std-x86_64-unknown-linux-gnu}"=1.95.0")
tests=(--lib --test={paths,discovery,input,fixes,history,server} --)
# These make a clone to work on, for which git needs a shell that Wine lacks.
tests+=(--skip={_clone_,submodule,without_a_merge_base,a_file_that_git_tracks})

install_packages() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  if ! dpkg --status "${debian_packages[@]}" &>/dev/null; then
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${debian_packages[@]}"
  fi
  [[ -x $cache/rust/bin/cargo ]] ||
    micromamba create --quiet --yes --no-deps --prefix "$cache/rust" --channel conda-forge "${rust_packages[@]}"
}

# Wine cannot give the pipes of a Linux git to a Windows program, so this builds git's own port from Debian's source.
build_git() (
  rm -rf "$cache/git"
  mkdir -p "$cache"/git/{lists/partial,no-parts,source}
  cd "$cache/git"
  local keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  echo "deb-src [signed-by=$keyring] http://deb.debian.org/debian bookworm main" >sources.list
  local apt=(apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
  apt+=(-o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/no-parts")
  "${apt[@]}" update
  "${apt[@]}" source --tar-only git
  tar --extract --file git_*.orig.tar.xz --directory source --strip-components 1
  # MinGW has these in lower case.
  for header in NTSecAPI.h Psapi.h tlHelp32.h; do ln -s "/usr/$mingw/include/${header,,}" "source/$header"; done
  make --silent --directory source --jobs "$(nproc)" git.exe uname_S=MINGW uname_R=3 MSYSTEM=MINGW64 \
    CC="$mingw-gcc" AR="$mingw-ar" RC="$mingw-windres -O coff" CFLAGS=-w LDFLAGS=-static \
    NO_{CURL,EXPAT,GETTEXT,ICONV,OPENSSL}=1 USE_{GETTEXT_SCHEME,LIBPCRE,NED_ALLOCATOR}=
  cp source/git.exe "$cache/bin"
)

# Rust's standard library takes its random numbers from this, and Wine 8 lacks it.
build_random_library() {
  "$mingw-gcc" -shared -x c - -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" -ladvapi32 <<'C'
unsigned char SystemFunction036(void* data, unsigned long size);
__declspec(dllexport) int ProcessPrng(void* data, unsigned long long size) { return SystemFunction036(data, size); }
C
}

mkdir -p "$cache/bin"
install_packages
[[ -f $cache/bin/git.exe ]] || build_git

export WINEPREFIX=$cache/prefix WINEPATH=Z:$cache/bin WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
[[ -d $WINEPREFIX ]] || wineboot --init
trap 'wineserver --kill || true' EXIT
build_random_library
# Windows shares each drive under this name. In Wine, a share is a link.
mkdir -p "$WINEPREFIX/dosdevices/unc/localhost"
ln -sfn "$WINEPREFIX/drive_c" "$WINEPREFIX/dosdevices/unc/localhost/c$"

(($# > 0)) || set -- "${tests[@]}"
PATH=$cache/rust/bin:$PATH RUSTC_BOOTSTRAP=1 CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine \
  cargo test --locked --no-fail-fast --target-dir "$cache/target" --target x86_64-pc-windows-gnu \
  -Zbuild-std=std,panic_unwind --config profile.dev.debug=false \
  --config profile.dev.opt-level=0 --config 'profile.dev.package."*".opt-level=0' "$@"
