//! DO NOT EDIT: `cargo xtask tune generate --dnn` writes this folder from the winners in `tuning/dnn/`.

pub(super) mod large_product;
pub(super) mod medium_product;
pub(super) mod small_product;
