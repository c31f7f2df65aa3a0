// Joins the portable verifier to ESP-IDF's mbedTLS.
#pragma once

#include "esphome/core/helpers.h"
#include "livegate_verify.h"
#include "mbedtls/md.h"

static livegate_asker livegate;

static bool livegate_hmac(const uint8_t key[32], const uint8_t *data, size_t size,
                          uint8_t digest[32]) {
  const mbedtls_md_info_t *sha256 = mbedtls_md_info_from_type(MBEDTLS_MD_SHA256);
  return mbedtls_md_hmac(sha256, key, 32, data, size, digest) == 0;
}

static bool livegate_no_key(const uint8_t *, const uint8_t *, size_t, uint8_t *) { return false; }

// With a mistyped key nothing verifies, rather than everything signed with zeros.
static void livegate_begin(const char *door, const char *key_hex) {
  const bool whole = strlen(key_hex) == 64 && esphome::parse_hex(key_hex, livegate.key, 32);
  livegate.door = door;
  livegate.hmac = whole ? livegate_hmac : livegate_no_key;
}
