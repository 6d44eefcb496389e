//! Recognizes the default entries of damage-control's `patterns.yaml` by their digests.
//!
//! The source is `.claude/skills/damage-control/patterns.yaml` in the GitHub repository
//! `disler/claude-code-damage-control`, at commit `f4792c4350f894991292dcfd3f62319abf36360e`.
//! `cargo xtask damage-control FILE` regenerates the table from it, and `--check` verifies it.

use sha2::{Digest, Sha256};

/// The first eight bytes of the SHA-256 hash of `KIND TEXT` for each entry, sorted.
///
/// The patterns for `chmod 777` and `docker rmi -f` are omitted and so stay in force, since no
/// built-in rule replaces them.
#[rustfmt::skip]
const DIGESTS: &[u64] = &[
    0x01229ca503df7367, // line 526: readOnlyPaths
    0x02f27495757c1273, // line 363: deny
    0x036496d137f68fb4, // line 514: readOnlyPaths
    0x073390d88bd82673, // line 26: deny
    0x074094dc43d97081, // line 333: deny
    0x09de4dca4ef3452f, // line 536: readOnlyPaths
    0x0a91d8c6fbed1052, // line 481: readOnlyPaths
    0x0bf5b518e60963c0, // line 423: zeroAccessPaths
    0x0d7ee92f898aae37, // line 174: deny
    0x0d8f1310cf17c756, // line 138: deny
    0x0e1fbb4cca48743f, // line 579: noDeletePaths
    0x0e9ceadf1d912fb3, // line 234: deny
    0x123c9eba2c8e7a32, // line 438: zeroAccessPaths
    0x12517f5010da02cf, // line 312: deny
    0x1252ac0502f24504, // line 498: readOnlyPaths
    0x146fe5395d82de0b, // line 57: deny
    0x1491c40c84a3afff, // line 490: readOnlyPaths
    0x15b58ae62e678d3b, // line 588: noDeletePaths
    0x15b8af92cdb9e875, // line 17: deny
    0x161c7d85c158c7e3, // line 47: deny
    0x17259da8af4874c3, // line 525: readOnlyPaths
    0x19f0f4974968e94e, // line 592: noDeletePaths
    0x1a66e5fe574b5de6, // line 120: deny
    0x1abbc3c51b9222c5, // line 429: zeroAccessPaths
    0x1ae37d28dedfe9cc, // line 484: readOnlyPaths
    0x1b6659dba72b7f11, // line 306: deny
    0x1f2aab0ad7549fb2, // line 410: zeroAccessPaths
    0x20c4823b1d68f42f, // line 564: noDeletePaths
    0x23ae958902023794, // line 399: zeroAccessPaths
    0x23ccb7f7c2f3f0b4, // line 457: zeroAccessPaths
    0x255c6eaabcf41840, // line 436: zeroAccessPaths
    0x25ed43791bc2fbef, // line 330: deny
    0x267aa7ab9d3af2d5, // line 456: zeroAccessPaths
    0x2aa95ae6039e5547, // line 76: ask
    0x2bb3a6e07c83010b, // line 351: deny
    0x2c06d8939c721bb5, // line 35: deny
    0x2ee9079420de8d24, // line 294: deny
    0x2f0061ce26762b01, // line 38: deny
    0x2fcc8394b119a590, // line 72: ask
    0x309ee62f1d941455, // line 258: deny
    0x365e243ffe91a3d8, // line 213: deny
    0x3687c2a67e4a0e1c, // line 144: deny
    0x37d3e9f2ac24d2b6, // line 599: noDeletePaths
    0x3ad8a533c2b488c2, // line 598: noDeletePaths
    0x3bcd1c8a08009d79, // line 450: zeroAccessPaths
    0x3cb7105601b70b23, // line 135: deny
    0x3d72fade69f2b6fa, // line 419: zeroAccessPaths
    0x3d7aa098951da801, // line 517: readOnlyPaths
    0x3de4eee6a8d083e2, // line 516: readOnlyPaths
    0x400706477e6cd1c7, // line 518: readOnlyPaths
    0x40b8e052498e2724, // line 285: deny
    0x41b2ce9bbfd7c721, // line 506: readOnlyPaths
    0x41d3cb41b8436b52, // line 513: readOnlyPaths
    0x43ee12fd78bd3a5b, // line 389: zeroAccessPaths
    0x440b6843e065913e, // line 222: deny
    0x4655a156fa0fc173, // line 132: deny
    0x4703b3f5a0a4f38b, // line 539: readOnlyPaths
    0x47f4429625b9909a, // line 189: deny
    0x48f2443bcd2a88e8, // line 508: readOnlyPaths
    0x493fe0bdb07a246d, // line 54: deny
    0x49413e3d24c017b5, // line 297: deny
    0x4ae01ab2fbff3566, // line 535: readOnlyPaths
    0x4b67d88f681a275a, // line 504: readOnlyPaths
    0x4c470b45f6e1610e, // line 459: zeroAccessPaths
    0x4d4cbb11b423d3ce, // line 581: noDeletePaths
    0x4de6169b60038247, // line 571: noDeletePaths
    0x4f300a3c84baf126, // line 497: readOnlyPaths
    0x54021a80379bb880, // line 186: deny
    0x54b481d3bff6107a, // line 511: readOnlyPaths
    0x558272b5a7842eb1, // line 466: zeroAccessPaths
    0x57c3da76462a92c7, // line 491: readOnlyPaths
    0x595c0bf01ce9bad4, // line 496: readOnlyPaths
    0x5a91880269b74067, // line 366: deny
    0x5b451d26499a31d7, // line 509: readOnlyPaths
    0x5e56adb5620fa548, // line 66: deny
    0x5e62887e1a6514eb, // line 315: deny
    0x5fb762bf9e0e89b3, // line 554: noDeletePaths
    0x607d6b93551b7dc2, // line 126: deny
    0x60f2c1c0cfc0b49d, // line 388: zeroAccessPaths
    0x6366d3c2dcb453ba, // line 279: deny
    0x641b8a78755b0e40, // line 282: deny
    0x650f2d8fe39132ff, // line 288: deny
    0x671335028a57a8df, // line 147: deny
    0x6771ad9aafa19421, // line 465: zeroAccessPaths
    0x6a2bb7b4475ec705, // line 60: deny
    0x6b6b41292b5c5a89, // line 580: noDeletePaths
    0x6d39b580e57f8812, // line 63: deny
    0x6d5b3e314a7384fb, // line 560: noDeletePaths
    0x6f366360a5247f6b, // line 460: zeroAccessPaths
    0x724d6088e0cd99bc, // line 88: ask
    0x7593c0f33f936368, // line 449: zeroAccessPaths
    0x79d19743c896b10f, // line 240: deny
    0x7b836b7df3de0c72, // line 92: ask
    0x7bc236de62f49f21, // line 20: deny
    0x7da74101e2b006cd, // line 428: zeroAccessPaths
    0x7e7007131c1acb90, // line 324: deny
    0x8096b996c29a6872, // line 538: readOnlyPaths
    0x811c5aba4e69b976, // line 102: deny
    0x84ebbbb405df2328, // line 417: zeroAccessPaths
    0x860565b8e9b95054, // line 561: noDeletePaths
    0x8737f2d4675ed504, // line 515: readOnlyPaths
    0x8749f8569a4532ac, // line 559: noDeletePaths
    0x8ce21ea5a66a1dc4, // line 99: deny
    0x8f0aac733dceb1ee, // line 572: noDeletePaths
    0x8f7a2d454c953baf, // line 354: deny
    0x9524710dec2d89cc, // line 458: zeroAccessPaths
    0x95f0f90fc735f1c7, // line 111: deny
    0x974b94d1e9af4ca3, // line 231: deny
    0x9b258843ca543887, // line 601: noDeletePaths
    0x9bad77720c681334, // line 303: deny
    0x9c3326fddf49e1e6, // line 443: zeroAccessPaths
    0x9c72d73fe8d5c2ed, // line 228: deny
    0x9dda2fac77e920c5, // line 418: zeroAccessPaths
    0x9e8dfd84031c122a, // line 372: ask
    0xa0ea6ff5ed48013a, // line 591: noDeletePaths
    0xa20ea884519362d1, // line 523: readOnlyPaths
    0xa354a739b072e4f5, // line 357: deny
    0xa39eb8018b6ae1f0, // line 171: deny
    0xa4dae3773e37f768, // line 479: readOnlyPaths
    0xa722c3185c5b0ee9, // line 51: deny
    0xa7c8fb015e0ae87b, // line 201: deny
    0xa814e00cab9a29c3, // line 430: zeroAccessPaths
    0xa81c645c458d77f5, // line 159: deny
    0xa83b286b7a903a97, // line 153: deny
    0xa8f73088955944ba, // line 11: deny
    0xab23a9b14c3967b4, // line 249: deny
    0xabff981db244b245, // line 84: ask
    0xac52454a748e2cd8, // line 510: readOnlyPaths
    0xacdbeeb4bd3f0b7e, // line 437: zeroAccessPaths
    0xb0a0e722632f766e, // line 431: zeroAccessPaths
    0xb0e8226b5f344131, // line 216: deny
    0xb152de407b55b9a4, // line 387: zeroAccessPaths
    0xb1b4b3952bbc37ea, // line 467: zeroAccessPaths
    0xb50fa932ec2a9512, // line 141: deny
    0xb6e3f1d91870f337, // line 44: deny
    0xb7cbdd539d99cb48, // line 537: readOnlyPaths
    0xb8b8f79f2b8e5b0c, // line 204: deny
    0xb8bd954931d6ed47, // line 574: noDeletePaths
    0xb941d90f48faf783, // line 553: noDeletePaths
    0xb97dd45ccda8030b, // line 339: deny
    0xba84713a5b6023e0, // line 589: noDeletePaths
    0xbbb80bdc57fa66d8, // line 570: noDeletePaths
    0xbc04349336edba22, // line 321: deny
    0xbc6f33e264337c1e, // line 489: readOnlyPaths
    0xbcdf45e6069d7106, // line 600: noDeletePaths
    0xbfd8873ae10593c9, // line 183: deny
    0xc1b1c855149bd795, // line 531: readOnlyPaths
    0xc296a59f025d792b, // line 590: noDeletePaths
    0xc3af4b03f9cd3edd, // line 225: deny
    0xc5305e1b897239b0, // line 507: readOnlyPaths
    0xc6a297f3e5b6bc5f, // line 252: deny
    0xca8561331b8b4a6f, // line 192: deny
    0xccc646e9c12f3db0, // line 405: zeroAccessPaths
    0xccdd0599f0f9f8ab, // line 597: noDeletePaths
    0xce30f04d291dafc5, // line 512: readOnlyPaths
    0xcee961bde35a5717, // line 409: zeroAccessPaths
    0xcffd1bb35146be5f, // line 540: readOnlyPaths
    0xd2a9031d33532779, // line 168: deny
    0xd3b98050ec25f295, // line 300: deny
    0xd3d8468df0c94fb4, // line 14: deny
    0xd470a7aaf2a0e66f, // line 483: readOnlyPaths
    0xd494e0c18d96fb3e, // line 505: readOnlyPaths
    0xd4eefcb4c27f34d3, // line 499: readOnlyPaths
    0xd4fb8b6eae8323ce, // line 482: readOnlyPaths
    0xd552012c0dbb0f42, // line 386: zeroAccessPaths
    0xd7827e17bd2d329c, // line 420: zeroAccessPaths
    0xd823cda807b83277, // line 587: noDeletePaths
    0xd930709ffc4661da, // line 165: deny
    0xd967fc03e277cafb, // line 524: readOnlyPaths
    0xd9cc386c694e2d19, // line 243: deny
    0xdac0046f2a441123, // line 267: deny
    0xdccef5b920b7fec0, // line 273: deny
    0xdfea6fe7e3f832e1, // line 480: readOnlyPaths
    0xe0704696a6c0684b, // line 150: deny
    0xe0a83121fce18adf, // line 114: deny
    0xe1a8e4f3a11ce420, // line 177: deny
    0xe1f94ea7a02fac0d, // line 532: readOnlyPaths
    0xe29bd5bc5d887fd5, // line 562: noDeletePaths
    0xe2daf5c428a4a35c, // line 533: readOnlyPaths
    0xe2e81629e8387b3a, // line 563: noDeletePaths
    0xe343b9e0fd2f5e77, // line 195: deny
    0xe3463e7d7b309570, // line 444: zeroAccessPaths
    0xe394ca86462f52f9, // line 360: deny
    0xe39f1ca9e0df48ae, // line 582: noDeletePaths
    0xe40ef2923d4442d1, // line 573: noDeletePaths
    0xe6c8566afdd63cb5, // line 345: deny
    0xe85b5a3d569d624c, // line 129: deny
    0xe8ea605802e37e92, // line 261: deny
    0xeaafd03c0786a82f, // line 207: deny
    0xeb76592d35f31c62, // line 108: deny
    0xed4c2b50eb15eb27, // line 80: ask
    0xed5a3de2a9bf6831, // line 408: zeroAccessPaths
    0xed67c2026dc2de59, // line 394: zeroAccessPaths
    0xee2751d608ceaf84, // line 541: readOnlyPaths
    0xee5c644abf996233, // line 411: zeroAccessPaths
    0xefed55b55b314046, // line 264: deny
    0xf1c8f1a87d8f64df, // line 276: deny
    0xf2b2fd77b44a446b, // line 569: noDeletePaths
    0xf374a6e723857a04, // line 162: deny
    0xf605826861e190d9, // line 327: deny
    0xf634672475d01442, // line 534: readOnlyPaths
    0xf6dbe21f6aeb1b8b, // line 23: deny
    0xfd272b9ef7a4ec89, // line 414: zeroAccessPaths
    0xfdd2d1c7e615e336, // line 451: zeroAccessPaths
];

/// A file with at least this many default entries is treated as a copy of the upstream file. In a
/// file with fewer, the user chose each entry.
pub(super) const MIN_ENTRIES_IN_COPY: usize = DIGESTS.len() / 4;

/// Returns whether `text` is a default entry. `kind` is the decision of a pattern, or the key that
/// lists a path.
pub(super) fn is_upstream_default(kind: &str, text: &str) -> bool {
    let hash = Sha256::digest(format!("{kind} {text}"));
    hash.first_chunk()
        .is_some_and(|prefix| DIGESTS.binary_search(&u64::from_be_bytes(*prefix)).is_ok())
}
