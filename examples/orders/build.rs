fn main() {
    facade_codegen::build("facade.yaml");
}
