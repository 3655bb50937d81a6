fn main() -> std::process::ExitCode {
    cudacheck::run()
}
