# Got faster: a commit raised -parallelism.
terraform {
  required_providers {
    http = { source = "registry.terraform.io/hashicorp/http" }
  }
}

variable "endpoint" {}

data "http" "subnet" {
  count = 30
  url   = "${var.endpoint}/subnet?n=${count.index}"
}
