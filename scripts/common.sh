# shellcheck shell=bash
# What the other scripts share. They run from the repository's root.

BUILD_PACKAGES=(gcc libc6-dev meson ninja-build pkgconf openmpi-bin libopenmpi-dev libhdf5-dev libyaml-dev
    libjansson-dev libpng-dev libzip-dev libmatio-dev libnifti2-dev libxxhash-dev zlib1g-dev libopenblas0-openmp
    libscalapack-openmpi-dev)

# Installs those of these Debian or Ubuntu packages, and of the build's own, that are missing.
install_packages() {
    local package missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so nothing is installed: docs/install.md lists what is needed." >&2
        return
    fi
    for package in "${BUILD_PACKAGES[@]}" "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# configure FOLDER [MESON OPTION...]
configure() {
    local again=()
    [[ -e $1/build.ninja ]] && again=(--reconfigure)
    meson setup "${again[@]}" "$@"
}
