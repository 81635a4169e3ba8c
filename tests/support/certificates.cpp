#include "tests/support/certificates.h"

#include "tests/support/process.h"

namespace gslb::test {

Certificate::Certificate(const TempFolder& folder, const std::string& name)
    : file(folder.path(name + ".crt")), key_file(folder.path(name + ".key")) {
  must_run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
            "-nodes", "-subj", "/CN=" + name, "-addext", "subjectAltName=IP:127.0.0.1,DNS:" + name,
            "-out", file, "-keyout", key_file});
  pem = folder.read(name + ".crt");
  key_pem = folder.read(name + ".key");
}

}  // namespace gslb::test
