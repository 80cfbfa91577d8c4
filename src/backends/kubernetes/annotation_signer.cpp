#include "backends/kubernetes/annotation_signer.hpp"

#include <array>
#include <memory>
#include <span>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include "http_client/openssl.hpp"
#include "model/errors.hpp"
#include "os/files.hpp"

namespace allot::kubernetes {
namespace {

constexpr const char* receipt_key = "run.allot/receipt";
constexpr const char* receipt_version = "1";

std::string new_secret() {
  std::array<unsigned char, 32> bytes{};
  ensure(OPENSSL(RAND_bytes)(bytes.data(), bytes.size()) == 1, "the system has randomness");
  return fmt::format("{:02x}\n", fmt::join(bytes, ""));
}

std::int64_t number_in(const std::string& text) {
  std::int64_t value = 0;
  return absl::SimpleAtoi(text, &value) ? value : 0;
}

}  // namespace

AnnotationSigner::AnnotationSigner(const std::filesystem::path& file) : secret_{os::read_file(file).value_or("")} {
  if (!secret_.empty()) return;
  secret_ = new_secret();
  os::replace_file(file, secret_, os::Survives::power_loss);
}

void AnnotationSigner::write(const Receipt& receipt, const std::string& pod_uid, Labels& annotations) const {
  const std::string text = fmt::format("{} {} {} {} {} {} ", receipt_version, number(receipt.run), number(receipt.job),
                                       receipt.pods, receipt.grace.count(), receipt.workload);
  annotations[receipt_key] = text + sign(text + pod_uid);
}

std::optional<Receipt> AnnotationSigner::read(const Labels& annotations, const std::string& pod_uid) const {
  const auto found = annotations.find(receipt_key);
  if (found == annotations.end()) return std::nullopt;
  const std::string text = found->second.substr(0, found->second.rfind(' ') + 1);
  if (found->second != text + sign(text + pod_uid)) return std::nullopt;
  const std::vector<std::string> words = absl::StrSplit(text, absl::MaxSplits(' ', 5));
  if (words.size() != 6 || words[0] != receipt_version) return std::nullopt;
  return Receipt{.run = RunId{number_in(words[1])},
                 .job = JobId{number_in(words[2])},
                 .pods = static_cast<std::size_t>(number_in(words[3])),
                 .grace = Duration{number_in(words[4])},
                 .workload = words[5].substr(0, words[5].size() - 1)};
}

Name AnnotationSigner::job_name(const std::string& space, JobId job, int attempt) const {
  const std::string stem = fmt::format("allot-{}-{}-", number(job), attempt);
  return {space, stem + sign(stem + space).substr(0, 8)};
}

std::optional<JobId> AnnotationSigner::job_behind(const Name& name) const {
  const std::vector<std::string> words = absl::StrSplit(name.name, '-');
  if (words.size() != 4 || words[0] != "allot") return std::nullopt;
  const JobId job{number_in(words[1])};
  return name == job_name(name.space, job, static_cast<int>(number_in(words[2]))) ? std::optional{job} : std::nullopt;
}

std::string AnnotationSigner::sign(std::string_view text) const {
  // Looking the algorithm up costs more than using it.
  static const std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> sha256{OPENSSL(EVP_MD_fetch)(nullptr, "SHA256", nullptr),
                                                                 OPENSSL(EVP_MD_free)};
  // A digest that is cut short cannot be extended, so the secret may simply go first.
  const std::string whole = secret_ + std::string{text};
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  ensure(OPENSSL(EVP_Digest)(whole.data(), whole.size(), digest.data(), nullptr, sha256.get(), nullptr) == 1,
         "SHA-256 works");
  return fmt::format("{:02x}", fmt::join(std::span{digest}.first(6), ""));
}

}  // namespace allot::kubernetes
