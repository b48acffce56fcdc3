# shellcheck shell=bash disable=SC2154
# Skia. Where GitHub can be reached, skia-safe downloads upstream's build by itself.
# Elsewhere, Debian's libskia-dev is unpacked into the cache; nothing of its suite is installed.

skia=$cache/skia-146
skia_upstream_chosen=$cache/skia-from-upstream
skia_upstream=https://github.com/rust-skia/skia-binaries/releases/tag/0.93.1

set_up_skia() {
    [[ ! -e $skia_upstream_chosen ]] || return 0
    if [[ ! -d $skia ]] && curl --silent --fail --head --max-time 10 --output /dev/null "$skia_upstream"; then
        say "Cargo will download upstream's prebuilt Skia."
        touch "$skia_upstream_chosen"
        return 0
    fi
    command -v apt-get >/dev/null || fail "Skia needs either GitHub or a Debian system, and neither is at hand."
    install_packages libclang-19-dev debian-archive-keyring libpng-dev libjpeg-dev zlib1g-dev libexpat1-dev \
        libharfbuzz-dev libicu-dev libwebp-dev
    [[ ! -d $skia ]] || return 0

    say "GitHub cannot be reached: unpacking Debian's Skia into $skia"
    local work
    work=$(mktemp -d "$cache/work.XXXXXX")
    download_debian_skia "$work"
    adapt_debian_skia "$work/package" "$work/keep"
    mv "$work/keep" "$skia"
    rm -rf "$work"
}

# libskia-dev is in Debian 14 only, so apt gets a private source list and private state.
download_debian_skia() {
    local work=$1 mirror
    # shellcheck disable=SC2016 # apt expands the field.
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -E '/debian/?$' | sed -n 1p) ||
        fail "This machine's apt sources name no Debian mirror to take Skia from."
    mkdir -p "$work"/{lists/partial,cache,parts}
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror forky main" >"$work/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::sourcelist=$work/sources.list" -o "Dir::Etc::sourceparts=$work/parts"
        -o "Dir::State::lists=$work/lists" -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    (cd "$work" && "${apt[@]}" download libskia-dev)
    local version
    version=$(dpkg-deb --field "$work"/libskia-dev_*.deb Version)
    [[ $version == 146.* ]] || fail "Debian now has Skia $version, but the bindings need 146. Build where GitHub can be reached."
    dpkg -x "$work"/libskia-dev_*.deb "$work/package"
}

adapt_debian_skia() {
    local package=$1 keep=$2
    mkdir -p "$keep"/{headers,lib}
    # Debian's headers include each other as <skia/...>; the bindings ask for "include/...".
    mv "$package/usr/include/skia" "$keep/headers/skia"
    ln -s skia "$keep/headers/include"
    cp scripts/setup.d/SkGradientShader.h "$keep/headers/skia/effects/"
    cp "$package/usr/share/doc/libskia-dev/copyright" "$keep/"

    cp "$package"/usr/lib/*/libskia.a "$keep/lib/"
    g++ -O2 -fPIC -Wall -Wextra -Werror -c scripts/setup.d/newer_libc.cpp -o "$package/newer_libc.o"
    ar rs "$keep/lib/libskia.a" "$package/newer_libc.o"

    # The bindings ask pkg-config for harfbuzz but not for the other libraries that this build uses.
    cat >"$keep/lib/harfbuzz.pc" <<PC
Name: harfbuzz
Description: HarfBuzz, and what else Debian's Skia links
Version: $(pkg-config --modversion harfbuzz)
Cflags: $(pkg-config --cflags harfbuzz)
Libs: -lharfbuzz -lharfbuzz-subset -lwebp -lwebpdemux -lwebpmux
PC
}

skia_cargo_env() {
    [[ ! -e $skia_upstream_chosen ]] || return 0
    local defines=(NDEBUG SK_GANESH SK_GL SK_SUPPORT_PDF SK_R32_SHIFT=16
        SK_FONTMGR_FONTCONFIG_AVAILABLE SK_FONTMGR_FREETYPE_EMPTY_AVAILABLE SK_TYPEFACE_FACTORY_FREETYPE
        SK_CODEC_DECODES_JPEG SK_CODEC_ENCODES_JPEG SK_CODEC_DECODES_PNG SK_CODEC_ENCODES_PNG)
    cat <<TOML
SKIA_SOURCE_DIR = '$skia/headers'
SKIA_LIBRARY_SEARCH_PATH = '$skia/lib'
SKIA_USE_SYSTEM_LIBRARIES = '1'
SKIA_BUILD_DEFINES = '${defines[*]/#/-D}'
LIBCLANG_PATH = '/usr/lib/llvm-19/lib'
PKG_CONFIG_PATH = { value = '$skia/lib', force = true }
TOML
}
