#include "support/html/page.h"

#include "support/html/style.h"

namespace dojo::report {

std::string whole_page(const std::string& title, const Html& body) {
  return html(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>{}</style>
</head>
<body>
{}</body>
</html>
)",
              title, Html{std::string(kStyleSheet)}, body)
      .markup;
}

}  // namespace dojo::report
