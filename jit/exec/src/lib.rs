//! Running compiled code: tiers, slow paths, unwinding, deoptimization and the frame reader.
