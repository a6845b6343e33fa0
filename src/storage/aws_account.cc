#include "storage/aws_account.h"

#include <filesystem>

#include "base/fail.h"
#include "storage/certificates.h"

namespace parka {
namespace {

std::string AwsRoots() {
  const std::string bundle = EnvironmentValue({"AWS_CA_BUNDLE"});
  return bundle.empty() ? RootCertificates() : bundle;
}

}  // namespace

AwsKeys FindAwsKeys(const StoreSettings& settings) {
  if (settings.Get("fs.s3a.aws.credentials.provider").ends_with("AnonymousAWSCredentialsProvider"))
    return {};
  AwsKeys keys{settings.Get("fs.s3a.access.key"), settings.Get("fs.s3a.secret.key"),
               settings.Get("fs.s3a.session.token")};
  if (keys.id.empty() != keys.secret.empty())
    Fail(ErrorKind::kBadInput, "fs.s3a.access.key and fs.s3a.secret.key need each other");
  if (keys.id.empty()) {
    keys = {EnvironmentValue({"AWS_ACCESS_KEY_ID"}), EnvironmentValue({"AWS_SECRET_ACCESS_KEY"}),
            EnvironmentValue({"AWS_SESSION_TOKEN"})};
  }
  if (!keys.id.empty() && !keys.secret.empty()) return keys;

  keys = LoadIdentitySdks().aws_keys(AwsRoots());
  if (keys.id.empty() && keys.secret.empty()) {
    Fail(ErrorKind::kIo,
         "no AWS credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
         "AWS_PROFILE, or fs.s3a.access.key and fs.s3a.secret.key");
  }
  return keys;
}

std::string AwsProfileValue(const std::string& name) {
  std::string file = EnvironmentValue({"AWS_CONFIG_FILE"});
  if (file.empty()) file = EnvironmentValue({"HOME"}) + "/.aws/config";
  if (std::error_code error; !std::filesystem::exists(file, error)) return "";
  return LoadIdentitySdks().aws_profile_value(name, AwsRoots());
}

}  // namespace parka
