#include "storage/azure_account.h"

#include <chrono>
#include <mutex>

#include "base/fail.h"
#include "base/text.h"
#include "storage/certificates.h"
#include "storage/identity.h"
#include "storage/wire.h"

namespace parka {
namespace {

using Authorise = std::function<void(HttpRequest&)>;

// Empty unless the string is for this account.
Fields ConnectionString(const std::string& account) {
  Fields fields;
  for (const std::string& part : Split(EnvironmentValue({"AZURE_STORAGE_CONNECTION_STRING"}), ';'))
    fields[part.substr(0, part.find('='))] = part.substr(part.find('=') + 1);
  return fields.contains("AccountName") && fields["AccountName"] != account ? Fields() : fields;
}

std::string TextToSign(const std::string& account, HttpRequest& request) {
  Fields standard = request.headers;
  if (!request.body.empty()) standard["content-length"] = std::to_string(request.body.size());
  std::string text = request.method + "\n";
  for (const char* name :
       {"content-encoding", "content-language", "content-length", "content-md5", "content-type",
        "date", "if-modified-since", "if-match", "if-none-match", "if-unmodified-since", "range"})
    text += standard[name] + "\n";
  for (const auto& [name, value] : request.headers) {
    if (name.starts_with("x-ms-")) text += std::format("{}:{}\n", name, value);
  }
  text += "/" + account + request.url.substr(request.url.find('/', request.url.find("://") + 3));
  for (const auto& [name, value] : request.query) text += std::format("\n{}:{}", name, value);
  return text;
}

Authorise WithKey(const std::string& account, const std::string& key) {
  return [account, bytes = DecodeBase64(key, "the Azure account's key")](HttpRequest& request) {
    const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
    request.headers["x-ms-date"] = std::format("{:%a, %d %b %Y %T} GMT", now);
    request.headers["authorization"] = std::format(
        "SharedKey {}:{}", account, Base64(HmacSha256(bytes, TextToSign(account, request))));
  };
}

Authorise WithSignature(const std::string& signature) {
  return [query = signature.substr(signature.starts_with('?') ? 1 : 0)](HttpRequest& request) {
    request.url += "?" + query;
  };
}

AzureClient ClientOf(const StoreSettings& settings) {
  const std::string secret = settings.Get("fs.azure.account.oauth2.client.secret");
  if (secret.empty()) return {};
  const std::vector<std::string> url =
      Split(settings.Get("fs.azure.account.oauth2.client.endpoint"), '/');
  if (url.size() < 4) {
    Fail(ErrorKind::kBadInput,
         "fs.azure.account.oauth2.client.endpoint must be like "
         "https://login.microsoftonline.com/TENANT/oauth2/token");
  }
  return {.authority_url = std::format("{}//{}/", url[0], url[2]),
          .tenant = url[3],
          .id = settings.Get("fs.azure.account.oauth2.client.id"),
          .secret = secret};
}

Authorise WithToken(const StoreSettings& settings) {
  const AzureClient client = ClientOf(settings);
  return [tokens =
              LoadIdentitySdks().azure_tokens(client, RootCertificates())](HttpRequest& request) {
    const std::expected<std::string, std::string> token = tokens();
    if (!token) {
      Fail(ErrorKind::kIo,
           "Azure gave no access token ({}); set AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN, or "
           "run az login",
           Printable(token.error().substr(0, token.error().find('\n'))));
    }
    request.headers["authorization"] = "Bearer " + *token;
  };
}

}  // namespace

AzureAccount FindAzureAccount(const Location& location, const StoreSettings& settings) {
  std::string host = location.authority.substr(location.authority.find('@') + 1);
  const std::string account = host.substr(0, host.find('.'));
  Fields connection = ConnectionString(account);

  std::string endpoint = settings.Get("fs.azure.abfs.endpoint", {"AZURE_STORAGE_SERVICE_ENDPOINT"});
  if (endpoint.empty()) endpoint = connection["BlobEndpoint"];
  // Azure itself is always reached over TLS.
  const bool is_secure = endpoint.empty() || location.scheme == "abfss";
  if (endpoint.empty()) endpoint = host == account ? account + ".blob.core.windows.net" : host;
  if (const std::size_t at = endpoint.find(".dfs."); at != std::string::npos)
    endpoint.replace(at, 5, ".blob.");
  endpoint = EndpointUrl(endpoint, is_secure);

  const std::string type = settings.Get("fs.azure.account.auth.type");
  std::string key = settings.Get("fs.azure.account.key");
  std::string signature = settings.Get("fs.azure.sas.fixed.token");
  if (key.empty() && signature.empty()) {
    key = EnvironmentValue({"AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"});
    signature = EnvironmentValue({"AZURE_STORAGE_SAS_TOKEN"});
  }
  if (key.empty() && signature.empty()) {
    key = connection["AccountKey"];
    signature = connection["SharedAccessSignature"];
  }
  if (!key.empty() && (type.empty() || type == "SharedKey"))
    return {endpoint, WithKey(account, key)};
  if (!signature.empty() && (type.empty() || type == "SAS"))
    return {endpoint, WithSignature(signature)};
  if (type.empty() || type == "OAuth") return {endpoint, WithToken(settings)};
  Fail(ErrorKind::kBadInput,
       "fs.azure.account.auth.type must be SharedKey with fs.azure.account.key, SAS with "
       "fs.azure.sas.fixed.token, or OAuth");
}

}  // namespace parka
