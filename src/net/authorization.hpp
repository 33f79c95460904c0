#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fl {

/// Answers a server's demand for a password, by the Digest (MD5) or Basic scheme of RFC 2617.
class Authorization {
 public:
  Authorization(std::string user, std::string password)
      : user_(std::move(user)), password_(std::move(password)) {}

  /// Takes the best of the WWW-Authenticate values. Returns whether it can answer one.
  bool meet(const std::vector<std::string>& challenges);

  /// A whole header line, or nothing while the server has asked for none.
  std::string header(std::string_view method, std::string_view url);

 private:
  std::string digest(std::string_view method, std::string_view url);

  std::string user_;
  std::string password_;
  std::string challenge_;
  int answers_ = 0;
};

}  // namespace fl
