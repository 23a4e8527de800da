# Got slower: a commit made each look-up ask for the record's health too.
variable "endpoint" {}

variable "detail" {
  default = "plain"
}

data "http" "zone" {
  url = "${var.endpoint}/zone"
}

data "http" "record" {
  count = 18
  url   = "${var.endpoint}/record/${var.detail}?zone=${data.http.zone.status_code}&n=${count.index}"
}
