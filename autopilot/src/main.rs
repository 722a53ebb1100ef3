fn main() -> std::process::ExitCode {
    zk_autopilot::main()
}
