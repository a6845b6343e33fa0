#pragma once

#include <expected>
#include <functional>
#include <string>

// The SDKs of AWS and Azure only find credentials, and loading them would double the time that the
// program takes to start. So src/identity is a library of its own, which calls nothing of the
// engine and is opened on first use.
namespace parka {

struct AwsKeys {
  std::string id;  // Empty for anonymous access.
  std::string secret;
  std::string session_token;
};

struct AzureClient {
  std::string authority_url;
  std::string tenant;
  std::string id;
  std::string secret;  // If empty, the SDK's chain is asked.
};

// Gives a token for Azure Storage, or the reason why there is none. Thread-safe.
using AzureTokens = std::function<std::expected<std::string, std::string>()>;

// `roots` is the file of authorities that TLS trusts, or empty. AWS keeps the first that it gets.
struct IdentitySdks {
  AwsKeys (*aws_keys)(const std::string& roots);
  std::string (*aws_profile_value)(const std::string& name, const std::string& roots);
  AzureTokens (*azure_tokens)(const AzureClient& client, const std::string& roots);
};

// Throws Error(kUnsupported) if the library is missing.
const IdentitySdks& LoadIdentitySdks();

}  // namespace parka
