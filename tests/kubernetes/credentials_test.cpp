#include <gmock/gmock.h>

#include <cstdlib>

#include "base/base64.h"
#include "server/sources/config/kubeconfig.h"
#include "server/sources/kubernetes/authenticator.h"
#include "tests/kubernetes/manifests.h"
#include "tests/support/must.h"
#include "tests/support/temp_folder.h"
#include "tests/support/wait.h"

namespace gslb::test::kubernetes_tests {
namespace {

using kubernetes::Access;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kPem = "-----BEGIN ANYTHING-----\n";

class Kubeconfigs : public ::testing::Test {
 protected:
  Result<Access> read_text(const std::string& text) {
    connection_.kubeconfig = folder_.write("sub/config", text);
    return config::read_kubeconfig(connection_);
  }
  static std::string text_with(const std::string& cluster, const std::string& user) {
    return fmt::format(R"(apiVersion: v1
clusters:
- cluster: {{server: 'https://other'}}
  name: other
- cluster: {{{}}}
  name: arn:aws:eks/east
contexts:
- context: {{cluster: other}}
  name: other
- context: {{cluster: 'arn:aws:eks/east', user: me, namespace: x}}
  name: east
current-context: east
preferences: {{}}
users:
- name: me
  user: {{{}}}
)",
                       cluster, user);
  }
  Access read(const std::string& cluster, const std::string& user) {
    return must(read_text(text_with(cluster, user)));
  }

  static std::string bearer(const Access& access) {
    const Result<probes::HttpRequest> request = request_for(access, "/api");
    if (!request) return request.error().message;
    return std::string(probes::find_header(request->headers, "Authorization").value_or(""));
  }

  // The token, or the error, for each of two requests at once.
  static std::string authenticate(Loop& loop, kubernetes::Authenticator& authenticator) {
    std::vector<std::string> outcomes;
    for (int request = 0; request < 2; ++request) {
      authenticator.get([&](const Result<Access>& access) {
        outcomes.push_back(access ? access->token : access.error().message);
      });
    }
    loop.run();
    EXPECT_EQ(outcomes.at(0), outcomes.at(1));
    return outcomes.at(0);
  }

  TempFolder folder_;
  kubernetes::Connection connection_;
};

TEST_F(Kubeconfigs, GiveTheChosenContextsServer) {
  EXPECT_EQ(read("server: 'https://[::1]:6443/k8s/c-1/'", "").url(), "https://[::1]:6443/k8s/c-1");
  EXPECT_EQ(read("server: API.example.net", "").url(), "https://api.example.net:443");
  connection_.context = "other";
  EXPECT_EQ(read("server: a", "").url(), "https://other:443");
}

TEST_F(Kubeconfigs, ReadAlikeAsJsonOrFromWindows) {
  const Json whole =
      Json::parse(R"({"contexts": [{"name": "c", "context": {"cluster": "k", "user": "u"}}],
      "clusters": [{"name": "k", "cluster": {"server": "https://a", "insecure-skip-tls-verify": true}}],
      "users": [{"name": "u", "user": {"token": "t", "exec": null, "as-groups": []}}]})");
  std::string windows = "\xef\xbb\xbf";
  for (const char c : text_with("server: a, insecure-skip-tls-verify: true", "token: t")) {
    windows += c == '\n' ? " \r\n" : std::string(1, c);
  }
  for (const std::string& text : {whole.dump(), whole.dump(1, '\t'), windows}) {
    const Access access = must(read_text(text));
    EXPECT_EQ(access.url(), "https://a:443");
    EXPECT_FALSE(access.verifies);
    EXPECT_EQ(bearer(access), "Bearer t");
  }
}

TEST_F(Kubeconfigs, FindFilesBesideThemAndReadATokenEachTime) {
  folder_.write("sub/ca.pem", kPem);
  const Access access =
      read("server: a, certificate-authority: ca.pem, proxy-url: 'socks5://p'",
           fmt::format("tokenFile: token, client-certificate: ca.pem, client-key-data: {}",
                       to_base64(kPem)));
  EXPECT_EQ(access.pem.authorities, kPem);
  EXPECT_EQ(access.pem.key, kPem);
  EXPECT_EQ(access.proxy, "socks5h://p");
  EXPECT_THAT(bearer(access), HasSubstr("sub/token"));
  for (const std::string token : {"first", "second"}) {
    folder_.write("sub/token", token + "\r\n");
    EXPECT_EQ(bearer(access), "Bearer " + token);
  }
}

TEST_F(Kubeconfigs, AreRefusedWithTheCauseAndWithoutTheSecret) {
  const std::pair<std::string, const char*> cases[] = {
      {"SECRET", "has no contexts"},
      {"token: \"SECRET\n  a: b: c\n", "not one valid YAML or JSON document"},
      {"contexts: [{name: a}, {name: b}]", "no current-context"},
      {"{contexts: [{name: east}], current-context: easy}", "did you mean \"east\""},
      {text_with("server: 'https://me:SECRET@a'", ""), "must be a URL"},
      {text_with("server: 'http://a'", "token: SECRET"), "in clear"},
      {text_with("server: a, proxy-url: 'ftp://me:SECRET@p'", ""), "proxy-url"},
      {text_with("server: a", "client-key-data: SECRET"), "client-key-data is not PEM"},
      {text_with("server: a", "client-key-data: " + to_base64(kPem)), "needs both"},
      {text_with("server: a", "auth-provider: {config: {id-token: SECRET}}"), "not supported"},
      {text_with("server: a", "token: SECRET, as: nobody"), "not supported"},
      {text_with("server: a", "exec: {command: aws, args: [SECRET]}"), "`exec: true`"},
  };
  for (const auto& [text, message] : cases) {
    const Result<Access> access = read_text(text);
    ASSERT_FALSE(access) << text;
    EXPECT_THAT(access.error().message, AllOf(HasSubstr(message), Not(HasSubstr("SECRET"))));
  }
}

TEST_F(Kubeconfigs, AreNotNeededInAPod) {
  folder_.write("ca.crt", kPem);
  folder_.write("token", "own");
  unsetenv("KUBERNETES_SERVICE_HOST");
  EXPECT_THAT(kubernetes::read_pod_access(folder_.path()).error().message, HasSubstr("kubeconfig"));
  setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
  setenv("KUBERNETES_SERVICE_PORT", "6443", 1);
  const Access access = must(kubernetes::read_pod_access(folder_.path()));
  unsetenv("KUBERNETES_SERVICE_HOST");
  EXPECT_EQ(access.url(), "https://[::1]:6443");
  EXPECT_EQ(access.pem.authorities, kPem);
  EXPECT_EQ(bearer(access), "Bearer own");
}

TEST_F(Kubeconfigs, RunAPluginOnceForAllWhoWait) {
  connection_.allows_exec = true;
  const std::string script = folder_.write("plugin", R"(echo "$KUBERNETES_EXEC_INFO" >>"$0.runs"
echo "{\"status\": {\"token\": \"$1-$WORD\", \"expirationTimestamp\": \"2200-01-01T00:00:00Z\"}}")");
  Access access =
      read("server: a", fmt::format("exec: {{command: sh, args: ['{}', one], apiVersion: v9, "
                                    "env: [{{name: WORD, value: two}}], provideClusterInfo: true}}",
                                    script));
  Loop loop;
  kubernetes::Authenticator authenticator(loop, [&] { return access; });
  EXPECT_EQ(authenticate(loop, authenticator), "one-two");
  EXPECT_EQ(authenticate(loop, authenticator), "one-two");
  EXPECT_EQ(Json::parse(folder_.read("plugin.runs")),
            Json::parse(R"({"apiVersion": "v9", "kind": "ExecCredential",
                            "spec": {"interactive": false, "cluster": {"server": "https://a:443"}}})"));
}

TEST_F(Kubeconfigs, RunAPluginAgainOnceItsTokenHasExpired) {
  const char* const script =
      R"(echo "{\"status\": {\"token\": \"$$\", \"expirationTimestamp\": \"2001-01-01T00:00:00Z\"}}")";
  Access access{.plugin = kubernetes::Plugin{{"sh", "-c", script}}};
  Loop loop;
  kubernetes::Authenticator authenticator(loop, [&] { return access; });
  const auto token = [&] {
    std::string given;
    authenticator.get([&](const Result<Access>& complete) { given = must(complete).token; });
    loop.run();
    return given;
  };
  const std::string first = token();
  EXPECT_TRUE(wait_until([&] { return token() != first; }));
}

TEST_F(Kubeconfigs, SayWhyAPluginGaveNothing) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"/no/such/plugin"}, "cannot be started"},
      {{"sh", "-c", "echo SECRET; echo SECRET >&2; exit 3"}, "ended with status 3"},
      {{"sh", "-c", "echo SECRET"}, "printed no ExecCredential"},
      {{"sleep", "100"}, "did not end within"},
  };
  for (const auto& [command, message] : cases) {
    Loop loop;
    Access access{.plugin = kubernetes::Plugin{command}};
    kubernetes::Authenticator authenticator(
        loop, [&] { return access; }, command.front() == "sleep" ? 50ms : 60'000ms);
    EXPECT_THAT(authenticate(loop, authenticator),
                AllOf(HasSubstr(message), Not(HasSubstr("SECRET"))));
  }
}

}  // namespace
}  // namespace gslb::test::kubernetes_tests
