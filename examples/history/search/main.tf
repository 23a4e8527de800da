# Shares that registry, and its look-ups queue for Terraform's ten slots.
variable "endpoint" {}
variable "release" {}

data "http" "indexer" {
  url = "${var.endpoint}/registry?image=indexer&release=${var.release}"
  retry { attempts = 1 }
}

data "http" "index" {
  count = 24
  url   = "${var.endpoint}/index?n=${count.index}&image=${data.http.indexer.response_body}"
}
