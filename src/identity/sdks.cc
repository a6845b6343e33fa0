#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/ClientConfiguration.h>
#include <aws/core/config/ConfigAndCredentialsCacheManager.h>
#include <aws/core/http/curl/CurlHttpClient.h>
#include <aws/core/http/standard/StandardHttpRequest.h>

#include <azure/core/http/curl_transport.hpp>
#include <azure/identity/client_secret_credential.hpp>
#include <azure/identity/default_azure_credential.hpp>

#include "storage/identity.h"

namespace parka {
namespace {

// The credential providers make their own clients, so only a factory can give those the roots.
class TrustingClients : public Aws::Http::HttpClientFactory {
 public:
  explicit TrustingClients(std::string roots) : roots_(std::move(roots)) {}

  std::shared_ptr<Aws::Http::HttpClient> CreateHttpClient(
      const Aws::Client::ClientConfiguration& given) const override {
    Aws::Client::ClientConfiguration configuration = given;
    if (configuration.caFile.empty()) configuration.caFile = roots_;
    return std::make_shared<Aws::Http::CurlHttpClient>(configuration);
  }

  std::shared_ptr<Aws::Http::HttpRequest> CreateHttpRequest(
      const Aws::Http::URI& uri, Aws::Http::HttpMethod method,
      const Aws::IOStreamFactory& streams) const override {
    auto request = std::make_shared<Aws::Http::Standard::StandardHttpRequest>(uri, method);
    request->SetResponseStreamFactory(streams);
    return request;
  }

  std::shared_ptr<Aws::Http::HttpRequest> CreateHttpRequest(
      const Aws::String& uri, Aws::Http::HttpMethod method,
      const Aws::IOStreamFactory& streams) const override {
    return CreateHttpRequest(Aws::Http::URI(uri), method, streams);
  }

  void InitStaticState() override { Aws::Http::CurlHttpClient::InitGlobalState(); }

 private:
  std::string roots_;
};

// The SDK is never shut down, since the program around this library may be using it too.
void StartAws(const std::string& roots) {
  [[maybe_unused]] static const bool kStarted = [&] {
    Aws::SDKOptions options;
    options.httpOptions.httpClientFactory_create_fn = [roots] {
      return std::make_shared<TrustingClients>(roots);
    };
    Aws::InitAPI(options);
    return true;
  }();
}

AwsKeys KeysOfChain(const std::string& roots) {
  StartAws(roots);
  static auto* const kChain = new Aws::Auth::DefaultAWSCredentialsProviderChain();
  const Aws::Auth::AWSCredentials found = kChain->GetAWSCredentials();
  return {found.GetAWSAccessKeyId(), found.GetAWSSecretKey(), found.GetSessionToken()};
}

std::string ValueOfProfile(const std::string& name, const std::string& roots) {
  StartAws(roots);
  return Aws::Config::GetCachedConfigValue(name);
}

std::shared_ptr<Azure::Core::Credentials::TokenCredential> CredentialOf(const AzureClient& client,
                                                                        const std::string& roots) {
  Azure::Identity::ClientSecretCredentialOptions options;
  Azure::Core::Http::CurlTransportOptions transport;
  transport.CAInfo = roots;
  if (!roots.empty())
    options.Transport.Transport = std::make_shared<Azure::Core::Http::CurlTransport>(transport);
  if (client.secret.empty())
    return std::make_shared<Azure::Identity::DefaultAzureCredential>(options);
  options.AuthorityHost = client.authority_url;
  return std::make_shared<Azure::Identity::ClientSecretCredential>(client.tenant, client.id,
                                                                   client.secret, options);
}

// The SDK keeps a token until it has nearly expired.
AzureTokens TokensOf(const AzureClient& client, const std::string& roots) {
  return [credential = CredentialOf(client, roots)] -> std::expected<std::string, std::string> {
    Azure::Core::Credentials::TokenRequestContext wanted;
    wanted.Scopes = {"https://storage.azure.com/.default"};
    try {
      return credential->GetToken(wanted, {}).Token;
    } catch (const Azure::Core::Credentials::AuthenticationException& error) {
      return std::unexpected(error.what());
    }
  };
}

}  // namespace

extern "C" const IdentitySdks parka_identity_sdks{KeysOfChain, ValueOfProfile, TokensOf};

}  // namespace parka
