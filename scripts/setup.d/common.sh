# shellcheck shell=bash disable=SC2034
# Names and helpers shared by the scripts.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/quadrille-build
ruff_version=0.17.8
mypy_version=2.5.0
deno_version=2.9.10
# The benchmarks' libraries, whose types mypy needs.
numpy_version=2.4.6
pillow_version=13.1.0
linters=$cache/linters-$ruff_version-$mypy_version-$deno_version-$numpy_version-$pillow_version

say() { echo "setup: $*" >&2; }

fail() {
    say "$*"
    exit 1
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the named Debian packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        [[ $OSTYPE != linux* ]] || say "No apt here. Make sure that you have the equivalents of: $*"
        return 0
    fi
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing system packages: ${missing[*]}"
    as_root apt-get update -qq || say "Some package lists could not be refreshed; trying with those at hand."
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# pip_install FOLDER ARG...: unpacks wheels into FOLDER, leaving the user's Python alone.
pip_install() {
    rm -rf "$1"
    # A pip older than 22.1 would refuse this as an option.
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --only-binary :all: --target "$@"
}

# stage_docs FOLDER: the manual and the licences that every package carries. Needs pdfium.sh.
stage_docs() {
    mkdir -p "$1"/{docs,third-party}
    cp README.md CHANGELOG.md CONTRIBUTING.md LICENSE-MIT LICENSE-APACHE "$1"
    cp docs/* "$1/docs"
    python3 packaging/licences.py >"$1/third-party/rust-crates.txt"
    # shellcheck disable=SC2154
    cp -R "$pdfium/licenses" "$1/third-party/pdfium"
    cp packaging/skia-licence.txt "$1/third-party/skia.txt"
}
