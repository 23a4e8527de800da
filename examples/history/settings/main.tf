# Too few runs to judge. Most of its time goes to starting the provider.
variable "endpoint" {}

provider "aws" {
  region                  = "eu-west-1"
  access_key              = "stand-in"
  secret_key              = "stand-in"
  skip_metadata_api_check = true
  endpoints {
    ssm = var.endpoint
    sts = var.endpoint
  }
}

resource "aws_ssm_parameter" "setting" {
  count = 6
  name  = "/shop/setting/${count.index}"
  type  = "String"
  value = "on"
}
