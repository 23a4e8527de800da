variable "endpoint" {}

data "http" "subnet" {
  url = "${var.endpoint}/subnet"
}
