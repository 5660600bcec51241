//! Prints the location of each argument of a `swiftcall` function.

use abi_check::{Convention, Error, Target};

fn main() -> Result<(), Error> {
    let signature = "({i64, f64}, swift_context, swift_error_result) -> i32".parse()?;
    let abi = Target::find("aarch64-linux-gnu")?.compute_function_abi(Convention::Swiftcall, &signature)?;
    for (index, parts) in abi.params.iter().enumerate() {
        for part in parts {
            println!("arg{index} bytes {}..{}: {}", part.offset, part.offset + part.size, part.location);
        }
    }
    Ok(())
}
