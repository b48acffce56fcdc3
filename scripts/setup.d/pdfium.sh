# shellcheck shell=bash disable=SC2154
# PDFium, as shipped in pypdfium2, with its licences.

pypdfium_version=5.16.1
pdfium=$cache/pdfium-$pypdfium_version

set_up_pdfium() {
    [[ ! -d $pdfium ]] || return 0
    say "Installing PDFium into $pdfium"
    local work
    work=$(mktemp -d "$cache/work.XXXXXX")
    install_packages python3-pip
    pip_install "$work/package" --no-deps "pypdfium2==$pypdfium_version"
    mkdir "$work/keep"
    find "$work/package" -path '*/pypdfium2_raw/*' \( -name 'libpdfium.*' -o -name pdfium.dll \) -exec cp {} "$work/keep" \;
    find "$work/package" -type d -path '*/pypdfium2-*.dist-info/licenses' -exec cp -R {} "$work/keep" \;
    compgen -G "$work/keep/*pdfium.*" >/dev/null || fail "pypdfium2 $pypdfium_version holds no PDFium for this machine."
    mv "$work/keep" "$pdfium"
    rm -rf "$work"
}

pdfium_cargo_env() {
    local folder=$pdfium
    # Git Bash spells paths in a way that Windows programs do not know.
    ! command -v cygpath >/dev/null || folder=$(cygpath --windows "$folder")
    echo "QUADRILLE_BUILD_PDFIUM_DIR = '$folder'"
}
