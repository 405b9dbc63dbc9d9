#!/usr/bin/env bash
# Installs the last commit from a git URL and from its packages, takes the source away, and uses each as a new user would.
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset FACADE_PREBUILT
export FACADE_CACHE=${INSTALL_CACHE:-$work/cache} XDG_DATA_HOME=$work/data
git clone --quiet . "$work/source"
cd "$work"
# Both installs share their dependencies, and an unoptimised command does all that an optimised one does.
install=(cargo install --quiet --debug --target-dir "${INSTALL_TARGET:-$work/target}" --config profile.dev.debug=false)

echo "== installing from git"
"${install[@]}" --locked --git "file://$work/source" --root from-git facade-cli
# Cargo's own checkout is source too.
find "${CARGO_HOME:-$HOME/.cargo}"/git/{checkouts,db} -maxdepth 1 -name 'source-*' -newer source/Cargo.toml -exec rm -rf {} +

echo "== installing from the packages"
packages=(facade-spec facade-codegen facade-macros facade-runtime facade-cli)
(cd source && cargo package --quiet --locked --no-verify "${packages[@]/#/--package=}")
mkdir crates
patches=()
for package in "${packages[@]}"; do
    tar -xzf source/target/package/"$package"-*.crate -C crates
    mv crates/"$package"-* "crates/$package"
    [[ $package == facade-@(cli|macros) ]] || patches+=(--config "patch.crates-io.$package.path='$work/crates/$package'")
done
rm -rf source
"${install[@]}" "${patches[@]}" --path crates/facade-cli --root from-packages
rm -rf crates

for origin in from-git from-packages; do
    echo "== using the command $origin"
    facade=$work/$origin/bin/facade
    project="$work/Мой проект $origin/shop"
    "$facade" new "$project"
    cd "$project"
    echo '{"sku": "A-1", "on_hand": 3}' > stock.json
    "$facade" add 'GET /stock/{sku}' --sample stock.json --name get_stock
    mkdir -p scenarios
    echo 'defaults: { upstream: { GET /stock/A-1: { json: { sku: A-1, on_hand: 3 } } } }' > scenarios/stock.yaml
    "$facade" check
    "$facade" test | grep ' passed, 0 failed'
    "$facade" contract
    test -f contract/get_stock.json
    "$facade" contract --check
    "$facade" build --out server
    ./server --help | grep --quiet -- --http
    "$facade" call get_stock sku=A-1 --mock | grep '"on_hand": 3'
    # With no edit, and then with one, it starts no cargo.
    said=$(CARGO=false "$facade" call get_stock sku=A-1 --mock 2>&1)
    [[ $said != *Compiling* ]]
    sed -i 's/^      on_hand:/      left:/' facade.yaml
    CARGO=false "$facade" call get_stock sku=A-1 --mock | grep '"left": 3'
    cd "$work"
done
echo "both installs work"
