#[global_allocator]
static ALLOCATOR: facade_runtime::Allocator = facade_runtime::Allocator;

fn main() -> std::process::ExitCode {
    facade_runtime::main(&orders::SPEC)
}
